#pragma once

#include <expected>
#include <memory>
#include <string>

#include <freshet/operators/file/format.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::file {

/// Checks that each record is an object, and picks its id unless `id_field` is empty.
std::unique_ptr<Documents> json_documents(std::string id_field);

/// An id as text, which is a part of `id` or is kept in `block`. A number keeps its spelling. The
/// error says what the value is instead.
std::expected<std::string_view, std::string> id_text(JsonView id, Block& block);

}  // namespace freshet::file
