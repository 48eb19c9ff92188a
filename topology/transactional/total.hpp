#pragma once

#include <string>

#include <freshet/topology/transactional/aggregate.hpp>

namespace freshet::transactional {

/// A number is an integer if it is spelled as one. Throws `BadRecord` if it is out of range.
Total total_in(JsonView json);
/// Spelled so that `total_in` gives it back.
void append_total(std::string& out, const Total& total);
/// Borrows from `total`.
Value value_of(const Total& total);

}  // namespace freshet::transactional
