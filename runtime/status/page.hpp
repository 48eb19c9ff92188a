#pragma once

#include <optional>
#include <string_view>

namespace freshet::runtime {

/// The page loads nothing but its own files, and the browser refuses to parse any text as markup.
inline constexpr std::string_view page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

struct PageFile {
  std::string_view type;
  std::string_view content;
};

/// The file of page/ that is served at `path`. They are all in the binary.
std::optional<PageFile> page_file(std::string_view path);

}  // namespace freshet::runtime
