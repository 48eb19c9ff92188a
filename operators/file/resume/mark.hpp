#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/topology/origin.hpp>

namespace freshet::file {

/// A place in the input, with a hash of all the records before it.
struct Mark {
  std::uint64_t records = 0;
  RecordKey key;

  friend bool operator==(const Mark&, const Mark&) = default;

  /// Three words.
  [[nodiscard]] std::string to_text() const;
  static std::optional<Mark> from_text(std::string_view text);
};

}  // namespace freshet::file
