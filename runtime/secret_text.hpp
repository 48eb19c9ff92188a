#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace freshet::runtime {

inline constexpr std::size_t longest_secret = 4096;

/// `given`, or else the content of `file`, or else that of `variable`, without what an editor or
/// `echo` puts around it. Of one that is too long, more than `longest_secret` bytes are returned.
/// Throws `ConfigError`, naming `what`, if the file cannot be read.
std::optional<std::string> find_secret(const std::string& given, const std::filesystem::path& file,
                                       const char* variable, std::string_view what);

}  // namespace freshet::runtime
