#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::sql {

/// The text of each part of the key that a document's id stands for. The parts of a composite key
/// are joined by ":", with ":" and "%" in them written as "%3A" and "%25". Nothing if `id` does not
/// have as many parts as the key has `columns`.
std::optional<std::vector<std::string>> parts_of(std::string_view id, std::size_t columns);

}  // namespace freshet::sql
