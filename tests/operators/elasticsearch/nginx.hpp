#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {

/// A certificate authority that lasts for one test.
class Authority {
 public:
  struct Identity {
    std::filesystem::path certificate;
    std::filesystem::path key;
  };

  Authority();

  [[nodiscard]] std::filesystem::path certificate() const { return folder_ / "ca.crt"; }
  /// `names` is as in "DNS:search.test,IP:127.0.0.1". A `password` encrypts the key.
  Identity issue(const std::string& names, const std::string& password = {});

 private:
  TempDir folder_;
  int issued_ = 0;
};

/// nginx on a loopback port, giving `upstream` the TLS and the authentication that it lacks.
class Nginx {
 public:
  /// `directives` go into the server block. With an `identity`, the port speaks TLS.
  Nginx(std::string_view upstream, std::string_view directives,
        const std::optional<Authority::Identity>& identity = {});

  [[nodiscard]] std::string url(std::string_view host = "127.0.0.1") const;
  [[nodiscard]] std::uint16_t port() const { return port_.number(); }

 private:
  bool tls_;
  TempDir folder_;
  ReservedPort port_;
  std::optional<ChildProcess> process_;
};

}  // namespace freshet::testing
