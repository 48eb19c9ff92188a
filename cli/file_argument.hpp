#pragma once

#include <filesystem>

#include <freshet/topology/errors.hpp>

namespace freshet::cli {

/// Throws `ConfigError` for a URL. The error for a missing file would show it, with any password.
inline void refuse_url(const std::filesystem::path& path) {
  if (!path.native().contains("://")) return;
  throw ConfigError{
      "a URL is given as a file: put --url before a server's, or download the file first"};
}

}  // namespace freshet::cli
