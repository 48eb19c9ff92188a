#pragma once

#include <future>
#include <string>
#include <vector>

#include <freshet/operators/http/options.hpp>

namespace freshet::http {

/// Finds a host's IP addresses on a thread that nobody has to wait for. The system's resolver
/// cannot be cancelled, and Asio's would hold up other names and the client's destructor with it.
class Lookup {
 public:
  Lookup(const std::string& host, const HttpOptions& options);
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup();

  /// Hands over a descriptor that becomes readable when `addresses` no longer blocks.
  [[nodiscard]] int release_signal() { return std::exchange(signal_, -1); }
  /// Throws what the resolver threw.
  std::vector<std::string> addresses() { return addresses_.get(); }

 private:
  std::future<std::vector<std::string>> addresses_;
  int signal_ = -1;
};

}  // namespace freshet::http
