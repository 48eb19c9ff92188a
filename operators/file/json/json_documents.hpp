#pragma once

#include <memory>
#include <string>

#include <freshet/operators/file/format.hpp>

namespace freshet::file {

/// Checks that each record is an object, and picks its id unless `id_field` is empty.
std::unique_ptr<Documents> json_documents(std::string id_field);

}  // namespace freshet::file
