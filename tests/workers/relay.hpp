#pragma once

#include <cstdint>
#include <thread>

#include <freshet/tests/support/descriptor.hpp>

namespace freshet::testing {

/// Passes each connection to `listener` on to a port of 127.0.0.1. That port is in the network
/// namespace of the thread that constructs this, wherever the listener is.
class Relay {
 public:
  Relay(Descriptor listener, std::uint16_t port);

 private:
  std::jthread thread_;
};

}  // namespace freshet::testing
