#pragma once

#include <memory>

#include <freshet/operators/file/splitter.hpp>

namespace freshet::file {

/// Each line that is not blank is a record.
std::unique_ptr<Syntax> ndjson_syntax();

/// Each outermost value is a record, except that an array gives its elements. A record with
/// unbalanced brackets or quotes ends before the next line that plainly starts another.
std::unique_ptr<Syntax> json_syntax();

}  // namespace freshet::file
