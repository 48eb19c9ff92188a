#pragma once

#include <string>

#include <freshet/operators/sql/datum.hpp>

namespace freshet::sql {

/// Appends what is the same for the values that a database may take for equal: numbers without
/// zeros at their end, and text without case, accents or spaces at its end. Appending the parts of
/// a key gives that key's likeness.
void append_likeness(std::string& out, Cell cell);

}  // namespace freshet::sql
