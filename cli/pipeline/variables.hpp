#pragma once

#include <string>
#include <string_view>

namespace freshet::cli {

/// `text` with each `${NAME}` or `${NAME:-default}` replaced from the environment, and `$${` by
/// `${`. What a variable holds is not looked at again. Throws `ConfigError`, quoting no value.
std::string expand_variables(std::string_view text);

}  // namespace freshet::cli
