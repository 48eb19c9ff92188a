#include <freshet/operators/http/request.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <iterator>

#include <boost/beast/core/string.hpp>

#include <freshet/operators/http/gzip.hpp>
#include <freshet/operators/http/sigv4.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::http {
namespace {

using boost::beast::iequals;

/// Shorter values, such as "true", would be found in text that has nothing to do with them.
constexpr std::size_t shortest_redacted = 8;

constexpr auto framing_headers =
    std::to_array<std::string_view>({"Connection", "Content-Length", "Content-Encoding",
                                     "Transfer-Encoding", "Accept-Encoding", "Upgrade"});

bool is_control(unsigned char c) { return (c < ' ' && c != '\t') || c == '\x7f'; }
bool fits_target(unsigned char c) { return c > ' ' && c < '\x7f' && c != '#'; }
bool fits_name(char c) {
  return c > ' ' && c < '\x7f' && !std::string_view{R"("(),/:;<=>?@[\]{})"}.contains(c);
}

class HeadWriter {
 public:
  HeadWriter(const Request& request, WireRequest& wire) : request_{&request}, wire_{&wire} {
    if (!request.target.starts_with('/') || !std::ranges::all_of(request.target, fits_target)) {
      throw ConfigError{"a request's path must start with a slash and be percent-encoded"};
    }
    wire.head = std::format("{} {} HTTP/1.1\r\n", to_string(request.method), request.target);
  }

  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::any_of(names_, [&](const auto& other) { return iequals(name, other); });
  }

  void add(std::string_view name, std::string_view value) {
    // A bad name is not quoted: it may be a whole header line, with its token.
    if (name.empty() || !std::ranges::all_of(name, fits_name)) {
      throw ConfigError{"a header's name is empty or holds a space, a colon or a line break"};
    }
    if (std::ranges::any_of(value, is_control)) {
      throw ConfigError{std::format(
          "the value of the header {} holds a line break or another control character", name)};
    }
    if (has(name)) {
      throw ConfigError{std::format("the header {} is set twice: remove the extra one", name)};
    }
    names_.emplace_back(name);
    std::format_to(std::back_inserter(wire_->head), "{}: {}\r\n", name, value);
  }

  void add_extra(std::string_view name, const Secret& secret) {
    if (std::ranges::any_of(framing_headers, [&](auto own) { return iequals(name, own); })) {
      throw ConfigError{std::format("the header {} is the client's own: remove it", name)};
    }
    std::string value = secret.reveal();
    add(name, value);
    note_secret(value, ' ');
  }

  void authorize(std::monostate /*none*/) {}

  void authorize(const BasicAuth& auth) {
    if (auth.user.contains(':')) throw ConfigError{"a user name cannot hold a colon"};
    const std::string& password = wire_->secrets.emplace_back(auth.password.reveal());
    add_authorization("Basic", to_base64(auth.user + ':' + password));
  }

  void authorize(const ApiKeyAuth& auth) {
    const std::string key = auth.key.reveal();
    add_authorization("ApiKey", key.contains(':') ? to_base64(key) : key);
    note_secret(key, ':');
  }

  void authorize(const BearerAuth& auth) { add_authorization("Bearer", auth.token.reveal()); }

  void authorize(const AwsAuth& auth) {
    if (auth.region.empty()) throw ConfigError{"AWS signing needs a region, such as eu-west-1"};
    const AwsCredentials credentials = auth.credentials();
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    const std::string_view body = wire_->body ? *wire_->body : std::string_view{};
    for (const auto& [name, value] : sign_v4(*request_, body, auth, credentials, now)) {
      add(name, value);
    }
    wire_->secrets.push_back(credentials.session_token);
  }

 private:
  /// A server may quote just what follows a scheme, such as `Bearer`, or a key's id.
  void note_secret(const std::string& secret, char before_its_core) {
    wire_->secrets.push_back(secret);
    if (const auto at = secret.find(before_its_core); at != std::string::npos) {
      wire_->secrets.push_back(secret.substr(at + 1));
    }
  }

  void add_authorization(std::string_view scheme, std::string token) {
    add("Authorization", std::format("{} {}", scheme, token));
    wire_->secrets.push_back(std::move(token));
  }

  const Request* request_;
  WireRequest* wire_;
  std::vector<std::string> names_;
};

}  // namespace

void WireRequest::redact(std::string& text) const {
  for (const std::string& secret : secrets) {
    if (secret.size() < shortest_redacted) continue;
    for (auto at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + secret.size())) {
      text.replace(at, secret.size(), secret.size(), '*');
    }
  }
}

WireRequest to_wire(const Request& request, const HttpOptions& options) {
  WireRequest wire{.body = request.body};
  HeadWriter head{request, wire};
  head.add("Host", request.origin.authority());
  if (options.gzip) head.add("Accept-Encoding", "gzip");
  if (wire.body && !wire.body->empty()) {
    if (options.gzip) {
      wire.body = std::make_shared<const std::string>(gzip(*wire.body));
      head.add("Content-Encoding", "gzip");
    }
    head.add("Content-Type", request.content_type);
    head.add("Content-Length", std::to_string(wire.body->size()));
  } else if (request.method == HttpMethod::post || request.method == HttpMethod::put) {
    head.add("Content-Length", "0");
  }
  std::visit([&](const auto& auth) { head.authorize(auth); }, request.auth);
  for (const auto& [name, value] : options.headers) head.add_extra(name, value);
  if (!head.has("User-Agent")) head.add("User-Agent", "freshet");
  wire.head += "\r\n";
  return wire;
}

}  // namespace freshet::http
