#pragma once

#include <cstdint>
#include <string>

namespace freshet::testing {

/// A variable that scripts/with-rabbitmq or one of its kin sets. Throws if it is missing.
std::string broker_variable(const char* name);

/// A name for a queue, topic or group that no other test has.
std::string unique_queue_name();

/// The port at the end of a URL or an address.
std::uint16_t port_in(const std::string& address);

/// Has the script with this process id kill its broker, which listens at `address`, and start it
/// again. Returns once the port has closed.
void crash_broker(const std::string& script_id, const std::string& address);

}  // namespace freshet::testing
