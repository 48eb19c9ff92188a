#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <freshet/tests/support/faults.hpp>
#include <freshet/tests/support/http.hpp>

namespace freshet::testing {

/// A loopback HTTP proxy that asks a script what to do with each request:
///
///     FaultProxy proxy(server.url(), [n = 0](const HttpRequest& request) mutable -> Fault {
///       if (request.is_bulk() && n++ == 0) return fault::DropReply{};
///       return fault::Pass{};
///     });
///
/// The script is called for one request at a time, so it needs no lock, and must neither block nor
/// call the proxy. If it throws, or the upstream fails, the client gets a 502 with the cause.
class FaultProxy {
 public:
  /// Without a script, every request passes.
  explicit FaultProxy(std::string upstream_url, FaultScript script = {});
  /// A scripted fake server. What it would forward gets a 404, or, for `_bulk`, all items done.
  explicit FaultProxy(FaultScript script);
  ~FaultProxy();

  [[nodiscard]] std::string url() const;      ///< "http://127.0.0.1:PORT"
  [[nodiscard]] std::string address() const;  ///< "127.0.0.1:PORT"
  [[nodiscard]] std::uint16_t port() const;

  void set_script(FaultScript script);

  /// Closes the port and every connection, as a server that is down. Late requests still land.
  void stop();
  /// Listens again on the same port.
  void start();

  /// Lets every request that is now held or late go on, and waits until the late ones have landed.
  void release();

  /// Every request so far, in order of arrival.
  [[nodiscard]] std::vector<HttpRequest> requests() const;
  [[nodiscard]] std::vector<HttpRequest> bulk_requests() const;
  [[nodiscard]] std::size_t request_count() const;
  /// How many requests the script did not simply pass.
  [[nodiscard]] std::size_t fault_count() const;
  [[nodiscard]] std::size_t connection_count() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::testing
