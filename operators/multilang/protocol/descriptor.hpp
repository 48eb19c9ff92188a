#pragma once

#include <cerrno>
#include <format>
#include <string_view>
#include <system_error>
#include <utility>

#include <unistd.h>

#include <freshet/topology/errors.hpp>

namespace freshet::multilang {

/// Returns the result of a system call, or throws `FatalError` if that says it failed.
inline int checked(int result, std::string_view action) {
  if (result >= 0) return result;
  throw FatalError{std::format("cannot {}: {}", action, std::generic_category().message(errno))};
}

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_{number} {}
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  /// Negative for none, which `poll` passes over.
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace freshet::multilang
