#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <freshet/operators/sql/sync/id_list.hpp>

namespace freshet::sql {

enum class Difference : std::uint8_t {
  missing,    ///< A row has no document.
  extra,      ///< A document has no row, or one that is marked as deleted or is filtered out.
  different,  ///< A document is not what its row gives.
};

using DifferenceListener = std::function<void(Difference, std::string_view id)>;

/// What a comparison of all rows and all documents found.
struct Findings {
  std::uint64_t rows = 0;
  std::uint64_t stored = 0;  ///< Documents.
  std::uint64_t missing = 0;
  std::uint64_t different = 0;
  IdList outdated;  ///< The missing and the different.
  IdList extra;

  [[nodiscard]] bool none() const { return outdated.empty() && extra.empty(); }
  /// Whether no more than that share of the stored documents, rounded up, is extra.
  [[nodiscard]] bool is_within(double tolerance) const;
  /// Says that too much would be deleted, and what to do about it.
  [[nodiscard]] std::string refusal(double tolerance) const;
};

}  // namespace freshet::sql
