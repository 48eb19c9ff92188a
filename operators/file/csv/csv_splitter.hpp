#pragma once

#include <memory>

#include <freshet/operators/file/splitter.hpp>

namespace freshet::file {

/// Each row with a cell that is not blank is a record. A quoted cell may hold line breaks. If one
/// does not end properly, only its first line is given up, and the next is read as a row again.
std::unique_ptr<Syntax> csv_syntax(char delimiter);

}  // namespace freshet::file
