#include <freshet/runtime/status/access.hpp>

#include <algorithm>
#include <climits>
#include <format>

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <freshet/runtime/host_port.hpp>
#include <freshet/runtime/secret_text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::runtime {
namespace {

constexpr std::size_t shortest_token = 16;

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string machine_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return ::gethostname(name.data(), name.size()) == 0 ? name.data() : "";
}

HostPort listening_address(std::string_view text) {
  if (text.starts_with(':')) text.remove_prefix(1);
  const std::optional<HostPort> address =
      HostPort::parse(text.contains(':') ? std::string{text} : std::format("localhost:{}", text));
  if (address) return *address;
  throw ConfigError{std::format(
      "--status takes PORT or HOST:PORT, such as 9600, 0.0.0.0:9600 or [::1]:9600, not {:?}",
      text)};
}

std::string token_in(std::string_view header) {
  const std::size_t space = std::min(header.find(' '), header.size());
  const std::string scheme = lower_case(header.substr(0, space));
  header.remove_prefix(std::min(header.find_first_not_of(' ', space), header.size()));
  if (scheme == "bearer") return std::string{header};
  if (scheme != "basic") return {};
  try {
    const std::string pair = from_base64(header);
    return pair.substr(pair.find(':') + 1);
  } catch (const BadRecord&) {
    return {};
  }
}

}  // namespace

Access::Access(const StatusOptions& options) {
  const HostPort address = listening_address(options.address);
  host_ = address.bare_host();
  port_ = address.port;
  names_ = {lower_case(address.host), lower_case(machine_name())};
  for (const std::string& name : options.hosts) {
    if (!HostPort::parse(name + ":0")) {
      throw ConfigError{std::format("--status-host takes a name without a port, not {:?}", name)};
    }
    names_.push_back(lower_case(name));
  }

  const std::optional<std::string> token =
      find_secret(options.token, options.token_file, "FRESHET_STATUS_TOKEN", "the status token");
  if (token && (token->size() < shortest_token || token->size() > longest_secret)) {
    throw ConfigError{std::format(
        "the status token must have {} to {} characters: make one with `freshet keygen`",
        shortest_token, longest_secret)};
  }
  if (!token && !address.loopback) {
    throw ConfigError{std::format(
        "{} is not a loopback address, so the status server needs a token: make one with `freshet "
        "keygen` and give it in FRESHET_STATUS_TOKEN or --status-token-file",
        address.host)};
  }
  if (token) token_ = digest_of(*token);
}

bool Access::knows_host(std::string_view header) const {
  if (header.empty()) return true;
  const bool has_port = header.contains(':') && !header.ends_with(']');
  const std::optional<HostPort> named =
      HostPort::parse(lower_case(header) + (has_port ? "" : ":0"));
  return named &&
         (named->kind != HostPort::Kind::name || std::ranges::contains(names_, named->host));
}

bool Access::admits(std::string_view header) const {
  if (!token_) return true;
  const Digest given = digest_of(token_in(header));
  return CRYPTO_memcmp(given.data(), token_->data(), given.size()) == 0;
}

Access::Digest Access::digest_of(std::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

}  // namespace freshet::runtime
