#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

namespace freshet::http {

/// Compresses at the fastest level.
std::string gzip(std::string_view bytes);

enum class GunzipError : std::uint8_t { corrupt, too_large };

/// Stops as soon as the result is longer than `limit`.
std::expected<std::string, GunzipError> gunzip(std::string_view bytes, std::size_t limit);

}  // namespace freshet::http
