#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>

#include <openssl/ssl.h>

#include <freshet/operators/http/options.hpp>

namespace freshet::http {

using TlsSession = std::unique_ptr<SSL, decltype(&SSL_free)>;

/// Makes the client's side of TLS connections. It loads its files when first used, since the
/// system's authorities take tens of milliseconds, and again when one of them has changed.
class TlsContext {
 public:
  explicit TlsContext(TlsOptions options) : options_{std::move(options)} {}

  /// A session that accepts only a certificate for `host`. Throws `ConfigError` for a bad file.
  TlsSession new_session(const std::string& host);

 private:
  using Context = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;
  using FileTimes = std::array<std::filesystem::file_time_type, 3>;

  [[nodiscard]] Context load() const;
  [[nodiscard]] FileTimes file_times() const;

  TlsOptions options_;
  Context context_{nullptr, SSL_CTX_free};
  FileTimes loaded_times_{};
};

/// Why TLS failed, and what to do about it. `error` is from OpenSSL's error queue.
std::string explain_tls_failure(const SSL* session, unsigned long error);

}  // namespace freshet::http
