#pragma once

#include <stop_token>
#include <thread>

#include <freshet/runtime/signals.hpp>

namespace freshet::cli {

/// While it lives, SIGTERM and SIGINT request a stop, for the work before, between and after runs.
class Interruption {
 public:
  Interruption();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  [[nodiscard]] bool happened() const { return signals_.count() > 0; }

 private:
  runtime::StopSignals signals_;
  std::stop_source source_;
  std::jthread listener_;
};

}  // namespace freshet::cli
