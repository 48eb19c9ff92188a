#include <freshet/operators/http/url.hpp>

#include <algorithm>
#include <charconv>
#include <format>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

namespace urls = boost::urls;

constexpr std::uint16_t scheme_port(bool tls) { return tls ? 443 : 80; }

std::string bracketed(const std::string& host) {
  return host.contains(':') ? std::format("[{}]", host) : host;
}

bool fits_host(unsigned char c) { return urls::unreserved_chars(c) || c == ':'; }

[[noreturn]] void refuse(std::string_view cause) {
  throw ConfigError{std::format(
      "the URL {}: write it as host:port or http[s]://[user:password@]host[:port][/path], with any "
      "of @ / ? # % and space in the user or password percent-encoded",
      cause)};
}

/// Boost.URL 1.81 wraps some ports that are too large: 99999 becomes 34463.
std::uint16_t read_port(std::string_view digits) {
  std::uint16_t port = 0;
  std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), port);
  if (port == 0) refuse("has a port outside 1 to 65535");
  return port;
}

}  // namespace

std::string HttpOrigin::authority() const {
  return port == scheme_port(tls) ? bracketed(host) : std::format("{}:{}", bracketed(host), port);
}

std::string HttpOrigin::display() const {
  return std::format("{}://{}:{}", tls ? "https" : "http", bracketed(host), port);
}

Url Url::parse(std::string_view text, std::uint16_t bare_port) {
  const bool bare = !text.contains("://");
  const std::string whole = std::format("{}{}", bare ? "http://" : "", text);
  const auto parsed = urls::parse_uri(whole);
  if (!parsed) refuse("is malformed");
  const bool tls = parsed->scheme_id() == urls::scheme::https;
  if (!tls && parsed->scheme_id() != urls::scheme::http) refuse("is neither http nor https");

  Url url{.origin = {.tls = tls, .host = parsed->host_address()},
          .path = std::string{parsed->encoded_path()},
          .query = std::string{parsed->encoded_query()}};
  // "user:12/34@host" is a valid URL, whose port and path are the two halves of a password.
  if (url.path.contains('@') || url.query.contains('@')) refuse("has an @ after its host");
  // Boost.URL 1.81 takes whatever follows a port's digits for the path.
  if (!url.path.empty() && !url.path.starts_with('/')) refuse("is malformed");
  if (parsed->has_fragment()) refuse("has a #");
  if (url.origin.host.empty() || !std::ranges::all_of(url.origin.host, fits_host)) {
    refuse("has no valid host");
  }
  const std::uint16_t default_port = bare ? bare_port : scheme_port(tls);
  url.origin.port = parsed->has_port() ? read_port(parsed->port()) : default_port;
  if (parsed->has_userinfo()) {
    url.credentials = BasicAuth{parsed->user(), Secret::literal(parsed->password())};
  }
  return url;
}

std::string percent_encode(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::string percent_decode(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string{text};
}

}  // namespace freshet
