#pragma once

#include <chrono>
#include <ctime>

namespace freshet::elasticsearch {

/// Unlike `steady_clock`, it runs on while the host is suspended.
inline std::chrono::milliseconds since_boot() {
  using namespace std::chrono;
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return seconds{time.tv_sec} + floor<milliseconds>(nanoseconds{time.tv_nsec});
}

}  // namespace freshet::elasticsearch
