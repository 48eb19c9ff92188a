#include <freshet/cli/connection.hpp>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <format>
#include <optional>
#include <ranges>
#include <utility>

#include <freshet/cli/access.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/loopback.hpp>

namespace freshet::cli {
namespace {

enum class Peer : std::uint8_t { cluster, other };

/// The variables are the cluster's alone.
std::optional<Secret> secret_for(const std::string& given, const std::string& file,
                                 const char* variable, Peer peer) {
  if (peer == Peer::other && given.empty() && file.empty()) return std::nullopt;
  return find_secret(given, file, variable);
}

BasicAuth basic_auth(const ConnectionFlags& flags, Peer peer) {
  if (flags.user.contains(':')) {
    throw ConfigError{"--user takes only the name: set FRESHET_PASSWORD, or give --password-file"};
  }
  std::optional<Secret> password =
      secret_for(flags.password, flags.password_file, "FRESHET_PASSWORD", peer);
  if (!password) {
    throw ConfigError{std::format("--user needs a password: {}, or give --password-file",
                                  peer == Peer::cluster ? "set FRESHET_PASSWORD" : "add password")};
  }
  return {.user = flags.user, .password = *std::move(password)};
}

/// A flag outranks the environment.
HttpAuth choose_auth(const ConnectionFlags& flags, Peer peer) {
  const bool key_given = !flags.api_key.empty() || !flags.api_key_file.empty();
  const bool token_given = !flags.token.empty() || !flags.token_file.empty();
  const auto kinds = {!flags.user.empty(), key_given, token_given, !flags.aws_region.empty()};
  if (std::ranges::count(kinds, true) > 1) {
    throw ConfigError{"give only one of --user, --api-key-file, --token-file and --aws-region"};
  }
  if ((!flags.password.empty() || !flags.password_file.empty()) && flags.user.empty()) {
    throw ConfigError{"a password needs a name to go with it: add --user"};
  }
  if (!flags.aws_service.empty() && flags.aws_region.empty()) {
    throw ConfigError{"--aws-service needs a region to go with it: add --aws-region"};
  }
  if (!flags.user.empty()) return basic_auth(flags, peer);
  if (!flags.aws_region.empty()) {
    AwsAuth aws{.region = flags.aws_region};
    if (!flags.aws_service.empty()) aws.service = flags.aws_service;
    return aws;
  }
  const std::optional<Secret> key =
      secret_for(flags.api_key, flags.api_key_file, "FRESHET_API_KEY", peer);
  const std::optional<Secret> token =
      secret_for(flags.token, flags.token_file, "FRESHET_TOKEN", peer);
  if (key && token && !key_given && !token_given) {
    throw ConfigError{"both FRESHET_API_KEY and FRESHET_TOKEN are set: unset one"};
  }
  if (key && !token_given) return ApiKeyAuth{*key};
  if (token) return BearerAuth{*token};
  return {};
}

/// The name before `separator`, and what follows it. The error quotes neither.
std::pair<std::string, std::string> split_header(const std::string& text, char separator,
                                                 std::string_view usage) {
  const std::size_t at = text.find(separator);
  if (at == 0 || at == std::string::npos) {
    throw ConfigError{std::format("a header is malformed: write {}", usage)};
  }
  std::string value = text.substr(at + 1);
  value.erase(0, value.find_first_not_of(' '));
  return {text.substr(0, at), std::move(value)};
}

void add_headers(const ConnectionFlags& flags, HttpOptions& http) {
  for (const std::string& header : flags.headers) {
    const auto [name, value] = split_header(header, ':', "--header 'NAME: VALUE'");
    http.headers.emplace_back(name, Secret::literal(value));
  }
  for (const std::string& header : flags.header_variables) {
    const auto [name, variable] = split_header(header, '=', "--header-env NAME=VARIABLE");
    http.headers.emplace_back(name, Secret::environment(variable));
  }
  for (const std::string& header : flags.header_files) {
    const auto [name, file] = split_header(header, '=', "--header-file NAME=FILE");
    http.headers.emplace_back(name, Secret::file(file));
  }
}

std::vector<std::string> choose_nodes(const ConnectionFlags& flags) {
  if (!flags.names_cluster()) return {EsConfig{}.display()};
  if (flags.cloud_id.empty()) return flags.urls;
  if (!flags.urls.empty()) throw ConfigError{"give either --url or --cloud-id, not both"};
  return {EsConfig::from_cloud_id(flags.cloud_id).display()};
}

/// A node without a scheme is plain HTTP, which its user may not have meant.
void refuse_unasked_plaintext(const ConnectionFlags& flags, const EsConfig& config) {
  for (const auto& [text, node] : std::views::zip(flags.urls, config.nodes())) {
    if (text.contains("://") || is_loopback(node.origin.host)) continue;
    if (!node.credentials && !has_credentials(config.options)) continue;
    throw ConfigError{std::format(
        "credentials would go to {} in the clear: start its URL with https:// or, on a network "
        "that you trust, with http://",
        node.origin.authority())};
  }
}

Access access_to(Peer peer, const ConnectionFlags& flags) {
  Access access{.auth = choose_auth(flags, peer), .http = flags.tuning.http};
  access.http.tls = {.ca_file = flags.ca_file,
                     .certificate_file = flags.cert_file,
                     .key_file = flags.key_file,
                     .key_password = secret_for(flags.key_password, flags.key_password_file,
                                                "FRESHET_KEY_PASSWORD", peer)
                                         .value_or(Secret{})};
  add_headers(flags, access.http);
  return access;
}

}  // namespace

std::optional<Secret> find_secret(const std::string& given, const std::string& file,
                                  const char* variable) {
  if (!given.empty() && !file.empty()) {
    throw ConfigError{"a secret is given both as a value and as a file: remove one"};
  }
  if (!given.empty()) return Secret::literal(given);
  if (!file.empty()) return Secret::file(file);
  const char* const value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return Secret::environment(variable);
}

Access access_of(const ConnectionFlags& flags) { return access_to(Peer::other, flags); }

EsConfig ConnectionFlags::config() const {
  EsConfig config{cluster_name, choose_nodes(*this)};
  Access access = access_to(Peer::cluster, *this);
  config.options = tuning;
  config.options.auth = std::move(access.auth);
  config.options.http = std::move(access.http);
  refuse_unasked_plaintext(*this, config);
  return config;
}

std::string ConnectionFlags::retry_words() const {
  std::string words;
  const auto add = [&](std::string_view flag, std::string_view value) {
    if (!value.empty()) words += std::format(" {} {}", flag, shell_word(value));
  };
  const EsConfig cluster = config();
  if (has_credentials(cluster)) {
    for (const Url& node : cluster.nodes()) {
      std::string url = node.display();
      if (node.credentials) url.insert(url.find("//") + 2, "USER:PASSWORD@");
      add("--url", url);
    }
    add("--cluster-name", cluster_name);
  }
  add("--user", user);
  add("--password-file", password_file);
  add("--api-key-file", api_key_file);
  add("--token-file", token_file);
  add("--aws-region", aws_region);
  add("--aws-service", aws_service);
  add("--ca-file", ca_file);
  add("--cert-file", cert_file);
  add("--key-file", key_file);
  add("--key-password-file", key_password_file);
  for (const std::string& header : headers) {
    add("--header", header.substr(0, header.find(':')) + ": VALUE");
  }
  for (const std::string& header : header_variables) add("--header-env", header);
  for (const std::string& header : header_files) add("--header-file", header);
  return words;
}

bool has_credentials(const EsOptions& options) {
  return !std::holds_alternative<std::monostate>(options.auth) || !options.http.headers.empty() ||
         !options.http.tls.certificate_file.empty();
}

bool has_credentials(const EsConfig& cluster) {
  return has_credentials(cluster.options) ||
         std::ranges::any_of(cluster.nodes(), [](const Url& url) { return !!url.credentials; });
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view{"%+,-./:=@_"}.contains(letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string{word};
  std::string quoted = "'";
  for (const char letter : word) {
    quoted += letter == '\'' ? std::string_view{R"('\'')"} : std::string_view{&letter, 1};
  }
  return quoted + '\'';
}

}  // namespace freshet::cli
