#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <freshet/operators/http/secret.hpp>

namespace freshet {

/// The server's certificate and name are always verified. All files are PEM.
struct TlsOptions {
  std::filesystem::path ca_file;           ///< Trusted in place of the system's authorities.
  std::filesystem::path certificate_file;  ///< The client's certificate, then its chain.
  std::filesystem::path key_file;          ///< If empty, the key is in `certificate_file`.
  Secret key_password;
};

struct HttpOptions {
  TlsOptions tls;
  /// Sent with every request. The values are secrets, since gateways take tokens this way.
  std::vector<std::pair<std::string, Secret>> headers;
  /// Compresses request bodies and asks for compressed replies. It pays only on a slow link.
  bool gzip = false;
  /// For each step of connecting: looking up the name, trying one address, the TLS handshake.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds{5};
  /// An older connection is not used again, so that a name which has moved is followed.
  std::chrono::milliseconds max_connection_age = std::chrono::minutes{1};
  /// Holds for a reply's body both as it arrives and after inflating.
  std::size_t max_reply_bytes = std::size_t{256} << 20U;
  /// Gives a host name's IP addresses, in place of the system's resolver. It runs on a thread of
  /// its own, which may outlive the client, and may block or throw.
  std::function<std::vector<std::string>(const std::string& host)> resolver;
};

}  // namespace freshet
