#pragma once

#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/es_config.hpp>

namespace freshet::cli {

/// The secret that is `given`, or in `file`, or else in `variable`. Nothing if none is there.
std::optional<Secret> find_secret(const std::string& given, const std::string& file,
                                  const char* variable);

/// The flags that say where a cluster is and how to talk to it. Empty text means "not given".
struct ConnectionFlags {
  std::vector<std::string> urls;
  std::string cloud_id;
  std::string cluster_name;
  /// All but credentials, headers and TLS, which `config` adds.
  EsOptions tuning;
  std::vector<std::string> headers;
  std::vector<std::string> header_variables;
  std::vector<std::string> header_files;

  std::string user;
  std::string password_file;
  std::string api_key_file;
  std::string token_file;
  std::string aws_region;
  std::string aws_service;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string key_password_file;

  // Only pipeline files have these.
  std::string password;
  std::string api_key;
  std::string token;
  std::string key_password;

  [[nodiscard]] bool names_cluster() const { return !urls.empty() || !cloud_id.empty(); }
  /// Takes the secrets that no flag names from the environment. Throws `ConfigError`.
  [[nodiscard]] EsConfig config() const;
  /// What a command that retries this one's dead letters must repeat, ready for a shell. Capitals
  /// stand in for the secrets that were on the command line.
  [[nodiscard]] std::string retry_words() const;
};

/// Whether requests prove who sends them: by authentication, a header or a client certificate.
bool has_credentials(const EsOptions& options);
/// Also counts credentials in a node's URL.
bool has_credentials(const EsConfig& cluster);

/// `word` as one word of a shell command.
std::string shell_word(std::string_view word);

}  // namespace freshet::cli
