#pragma once

#include <cstdint>
#include <format>
#include <fstream>
#include <string>

namespace freshet::testing {

/// For a process that is not the test's own child, and so may stay a zombie.
inline bool is_running(std::int64_t pid) {
  std::string status;
  std::getline(std::ifstream{std::format("/proc/{}/stat", pid)}, status);
  return !status.empty() && !status.contains(") Z ");
}

}  // namespace freshet::testing
