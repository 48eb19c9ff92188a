#pragma once

#include <cstdint>
#include <format>
#include <functional>
#include <string>
#include <string_view>

/// Log lines go to standard error through spdlog. Control characters in them are escaped, so a
/// record's text cannot forge a line or drive the terminal. Safe from any thread.
namespace freshet::log {

enum class Level : std::uint8_t { debug, info, warn, error, off };

/// The default is `info`.
void set_level(Level level);

/// Sends finished lines to `sink`, one call at a time. An empty sink restores standard error.
void redirect(std::function<void(std::string_view line)> sink);

/// `text` with control characters and bytes that are not UTF-8 written as `\xNN`.
std::string printable(std::string_view text);

void write(Level level, std::string_view format, std::format_args arguments);

template <class... Args>
void debug(std::format_string<const Args&...> format, const Args&... arguments) {
  write(Level::debug, format.get(), std::make_format_args(arguments...));
}
template <class... Args>
void info(std::format_string<const Args&...> format, const Args&... arguments) {
  write(Level::info, format.get(), std::make_format_args(arguments...));
}
template <class... Args>
void warn(std::format_string<const Args&...> format, const Args&... arguments) {
  write(Level::warn, format.get(), std::make_format_args(arguments...));
}
template <class... Args>
void error(std::format_string<const Args&...> format, const Args&... arguments) {
  write(Level::error, format.get(), std::make_format_args(arguments...));
}

}  // namespace freshet::log
