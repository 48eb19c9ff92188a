#pragma once

// Takes valid JSON apart without reprinting it. The views point into the argument.

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::testing {

/// The text of each element of an array.
std::vector<std::string_view> json_elements(std::string_view array);

/// The text of each member of an object, by name.
std::map<std::string, std::string_view> json_members(std::string_view object);

/// The text at a path of member names: `json_at(reply, {"hits", "total"})`. Throws if it is absent.
std::string_view json_at(std::string_view json, const std::vector<std::string>& path);

/// The value of a JSON string, with its escapes undone.
std::string json_string(std::string_view literal);

}  // namespace freshet::testing
