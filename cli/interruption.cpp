#include <freshet/cli/interruption.hpp>

#include <freshet/topology/sleep.hpp>

namespace freshet::cli {

Interruption::Interruption()
    : listener_{[this](const std::stop_token& ended) {
        while (sleep_for(std::chrono::milliseconds{100}, ended)) {
          if (happened()) source_.request_stop();
        }
      }} {}

}  // namespace freshet::cli
