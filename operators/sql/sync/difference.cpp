#include <freshet/operators/sql/sync/difference.hpp>

#include <cmath>
#include <format>

namespace freshet::sql {

bool Findings::is_within(double tolerance) const {
  constexpr double rounding_error = 1e-6;  // 0.1 * 30 is more than 3
  return tolerance >= 1 || static_cast<double>(extra.size()) <=
                               std::ceil(tolerance * static_cast<double>(stored) - rounding_error);
}

std::string Findings::refusal(double tolerance) const {
  return std::format(
      "{} of {} stored documents have no row, which is more than {:g}%, so none is deleted: if "
      "this is the right database, run freshet verify --repair --force",
      extra.size(), stored, tolerance * 100);
}

}  // namespace freshet::sql
