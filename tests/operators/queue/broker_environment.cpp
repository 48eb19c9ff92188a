#include <freshet/tests/operators/queue/broker_environment.hpp>

#include <csignal>
#include <cstdlib>
#include <format>
#include <stdexcept>

#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/topology/origin.hpp>

namespace freshet::testing {

std::string broker_variable(const char* name) {
  if (const char* const value = std::getenv(name)) return value;
  throw std::runtime_error{std::format("{} is not set: run this through scripts/test", name)};
}

std::string unique_queue_name() { return "test-" + RecordKey::random().hex(); }

std::uint16_t port_in(const std::string& address) {
  return static_cast<std::uint16_t>(std::stoi(address.substr(address.rfind(':') + 1)));
}

void crash_broker(const std::string& script_id, const std::string& address) {
  const int script = std::stoi(script_id);
  if (script <= 1 || kill(script, SIGUSR1) != 0 ||
      !eventually([&] { return !is_listening(port_in(address)); })) {
    throw std::runtime_error{"the broker could not be killed"};
  }
}

}  // namespace freshet::testing
