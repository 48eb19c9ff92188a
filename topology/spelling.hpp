#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace freshet {

/// The one of `valid` that `typed` most likely stands for, if any is close.
std::optional<std::string> nearest_spelling(std::string_view typed,
                                            std::span<const std::string> valid);

/// `did you mean "index"?` or, if nothing is close, `choose from a, b, c`.
std::string spelling_advice(std::string_view typed, std::span<const std::string> valid);

}  // namespace freshet
