#pragma once

#include <cstddef>

namespace freshet::sql {

/// A batch starts when the one before it has ended and no more input is at hand, or it is full.
struct BatchOptions {
  std::size_t records = 1000;
  std::size_t bytes = std::size_t{4} << 20U;
};

}  // namespace freshet::sql
