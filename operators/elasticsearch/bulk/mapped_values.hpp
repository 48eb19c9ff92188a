#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/value.hpp>

namespace freshet::elasticsearch {

// How a mapper's answers are read. What does not fit throws `BadRecord`, which names `what`.

/// Text as it is, and an integer as its digits, also from inside JSON. Null is empty. The result
/// borrows from `value` or from `scratch`.
std::string_view spell_other(Value value, std::string_view what, std::string& scratch);

inline std::string_view spell(Value value, std::string_view what, std::string& scratch) {
  if (value.kind() == Value::Kind::text || value.is_null()) return value.data();
  return spell_other(value, what, scratch);
}

/// A document on one line, which borrows from `source` or from `checker`.
std::string_view document_text(Value source, JsonChecker& checker);

/// A number from 0 to 2^63 - 1, given as one or as its digits.
std::int64_t whole_number(Value value, std::string_view what);

}  // namespace freshet::elasticsearch
