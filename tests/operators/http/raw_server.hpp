#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <poll.h>
#include <sys/socket.h>

#include <freshet/tests/support/port.hpp>

namespace freshet::testing {

/// For peers that break HTTP's rules. It reads each connection up to the end of a request's head,
/// and no further, then writes `reply`.
class RawServer {
 public:
  enum class Then { close, stay_silent };

  RawServer(std::string reply, Then then) : reply_{std::move(reply)}, then_{then} {}

  [[nodiscard]] std::string url() const { return port_.url(); }
  /// How many connections it is done with.
  [[nodiscard]] std::size_t served() const { return served_; }

 private:
  static bool readable(const Descriptor& socket, const std::stop_token& stop) {
    pollfd wanted{.fd = socket.get(), .events = POLLIN};
    while (!stop.stop_requested()) {
      if (poll(&wanted, 1, 10) > 0) return true;
    }
    return false;
  }

  void run(const std::stop_token& stop) {
    std::vector<Descriptor> kept_open;
    while (readable(listener_, stop)) {
      {
        Descriptor socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
        std::string head;
        char byte = 0;
        while (!head.ends_with("\r\n\r\n") && readable(socket, stop) &&
               recv(socket.get(), &byte, 1, 0) == 1) {
          head += byte;
        }
        send(socket.get(), reply_.data(), reply_.size(), MSG_NOSIGNAL);
        if (then_ == Then::stay_silent) kept_open.push_back(std::move(socket));
      }
      ++served_;
    }
  }

  std::string reply_;
  Then then_;
  ReservedPort port_;
  Descriptor listener_ = port_.listen();
  std::atomic<std::size_t> served_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace freshet::testing
