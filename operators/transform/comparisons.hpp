#pragma once

#include <compare>
#include <string>
#include <vector>

#include <freshet/operators/transform/filter_bolt.hpp>

/// The conditions on one field. A missing field is null, and an array meets one if any element
/// does. A value of another type than the literal's, other than null, throws `BadRecord`.
namespace freshet::transform {

/// Holds if `accepts` how the value is ordered against one of `literals`.
Condition compares(const std::string& field, const std::vector<Json>& literals,
                   bool (*accepts)(std::partial_ordering));
Condition exists(const std::string& field);
/// A part of a string, or an element of an array.
Condition contains(const std::string& field, const Json& literal);
Condition matches(const std::string& field, const std::string& pattern);

}  // namespace freshet::transform
