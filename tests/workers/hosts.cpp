#include <freshet/tests/workers/hosts.hpp>

#include <array>
#include <csignal>
#include <format>
#include <future>
#include <stdexcept>

#include <fcntl.h>
#include <sched.h>

#include <freshet/tests/support/port.hpp>
#include <freshet/tests/workers/relay.hpp>

namespace freshet::testing {
namespace {

Descriptor current_namespace() {
  return Descriptor{checked(::open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), "open")};
}

/// Holds no descriptor if it may not be made.
Descriptor new_namespace() {
  const auto make = [] {
    return ::unshare(CLONE_NEWNET) == 0 ? current_namespace() : Descriptor{};
  };
  return std::async(std::launch::async, make).get();
}

/// While it lives, the sockets and processes that this thread makes are in that namespace.
class Visit {
 public:
  explicit Visit(const Descriptor& space) { checked(::setns(space.get(), CLONE_NEWNET), "setns"); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { ::setns(home_.get(), CLONE_NEWNET); }

 private:
  Descriptor home_ = current_namespace();
};

void ip(const Descriptor& space, const std::string& commands) {
  const Visit visit{space};
  const ProcessResult result = run_process({"ip", "-batch", "-"}, commands);
  if (result.status != 0) throw std::runtime_error{"ip: " + result.err};
}

class Namespaces final : public Hosts {
 public:
  Namespaces(Descriptor bridge, std::uint16_t server_port) : bridge_{std::move(bridge)} {
    ip(bridge_, "link add name hub up type bridge\n");
    for (std::size_t host = 0; host < count; ++host) {
      const Descriptor& space = spaces_.emplace_back(new_namespace());
      ip(bridge_,
         std::format("link add name port{0} type veth peer name eth0 netns /proc/{1}/fd/{2}\n"
                     "link set dev port{0} master hub up\n",
                     host, ::getpid(), space.get()));
      ip(space,
         std::format("address add {}/24 dev eth0\nlink set dev eth0 up\nlink set dev lo up\n",
                     ip_address(host)));
      relays_.emplace_back(listen_in(space), server_port);
    }
  }

  [[nodiscard]] std::string address(std::size_t host) const override {
    return ip_address(host) + ":7100";
  }
  [[nodiscard]] std::string server_url(std::size_t host) const override { return urls_[host]; }

  ChildProcess start(std::size_t host, const std::vector<std::string>& command,
                     const ProcessOptions& options) override {
    const Visit visit{spaces_[host]};
    return ChildProcess{command, options};
  }

  /// A bridge passes nothing between two isolated ports, and all else.
  void set_cut(std::size_t host, std::size_t other, bool cut) override {
    for (const std::size_t port : {host, other}) {
      ip(bridge_, std::format("link set dev port{} type bridge_slave isolated {}\n", port,
                              cut ? "on" : "off"));
    }
  }

 private:
  static std::string ip_address(std::size_t host) { return std::format("192.0.2.{}", host + 1); }

  Descriptor listen_in(const Descriptor& space) {
    const Visit visit{space};
    const ReservedPort port;
    urls_.push_back(port.url());
    return port.listen();
  }

  Descriptor bridge_;
  std::vector<Descriptor> spaces_;
  std::vector<std::string> urls_;
  std::vector<Relay> relays_;
};

class Loopback final : public Hosts {
 public:
  explicit Loopback(std::uint16_t server_port) : server_port_{server_port} {}

  [[nodiscard]] std::string address(std::size_t host) const override {
    return ports_.at(host).address();
  }
  [[nodiscard]] std::string server_url(std::size_t /*host*/) const override {
    return std::format("http://127.0.0.1:{}", server_port_);
  }

  ChildProcess start(std::size_t host, const std::vector<std::string>& command,
                     const ProcessOptions& options) override {
    ChildProcess process{command, options};
    processes_.at(host) = process.pid();
    return process;
  }

  void set_cut(std::size_t host, std::size_t /*other*/, bool cut) override {
    checked(::kill(processes_.at(host), cut ? SIGSTOP : SIGCONT), "kill");
  }

 private:
  std::uint16_t server_port_;
  std::array<ReservedPort, count> ports_;
  std::array<pid_t, count> processes_{};
};

}  // namespace

std::unique_ptr<Hosts> make_hosts(std::uint16_t server_port) {
  Descriptor bridge = new_namespace();
  if (bridge.get() < 0) return std::make_unique<Loopback>(server_port);
  return std::make_unique<Namespaces>(std::move(bridge), server_port);
}

}  // namespace freshet::testing
