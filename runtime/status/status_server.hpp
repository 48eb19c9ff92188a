#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace freshet {

namespace runtime {
class Board;
}

struct StatusOptions {
  /// `HOST:PORT`, or just `PORT` or `:PORT` for loopback. Port 0 takes any that is free.
  std::string address;
  /// What a client must give for all but the probes: any text of 16 characters or more. Empty means
  /// the content of `token_file` or, without one, of `FRESHET_STATUS_TOKEN`. With no token at all,
  /// only a loopback address is accepted.
  std::string token;
  std::filesystem::path token_file;
  /// Names by which clients reach the server, besides `localhost`, the host in `address` and the
  /// machine's own name. A request for any other name is refused.
  std::vector<std::string> hosts;
};

/// Serves a live page, Prometheus metrics and probes for the run that has it as
/// `RunOptions::status`. It is read-only, and has a thread of its own. See docs/monitoring.md.
///
///     options.status = std::make_shared<StatusServer>(StatusOptions{.address = "9600"});
class StatusServer {
 public:
  /// Starts to listen, and logs where. Throws `ConfigError`.
  explicit StatusServer(const StatusOptions& options);
  StatusServer(const StatusServer&) = delete;
  StatusServer& operator=(const StatusServer&) = delete;
  ~StatusServer();

  /// Such as `http://127.0.0.1:9600`.
  [[nodiscard]] std::string url() const;

  /// For the runtime.
  [[nodiscard]] runtime::Board& board();

 private:
  class Site;
  std::unique_ptr<Site> site_;
};

}  // namespace freshet
