#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <freshet/topology/log.hpp>

/// How the log looks, and who else hears it. Safe from any thread.
namespace freshet::log {

enum class Format : std::uint8_t {
  text,  ///< Local time, level and message.
  json,  ///< One object a line, with `time` in UTC, `level` and `message`.
};

/// The default is `text`.
void set_format(Format format);
[[nodiscard]] Format format();
[[nodiscard]] Level level();

/// These read the values of `--log-level` and `--log-format`. They throw `ConfigError`.
Level parse_level(std::string_view text);
Format parse_format(std::string_view text);

/// Whether standard error is a terminal that takes escape sequences.
[[nodiscard]] bool goes_to_terminal();
/// Colours the levels of text lines from now on, if `goes_to_terminal` and `NO_COLOR` is not set.
void allow_color();

/// While it lives, it hears each warning and error, whatever the level is.
class Listener {
 public:
  /// `hear` is called on the thread that logs, one call at a time, and must not log.
  explicit Listener(std::function<void(Level, std::string_view message)> hear);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  void operator()(Level level, std::string_view message) const { hear_(level, message); }

 private:
  std::function<void(Level, std::string_view)> hear_;
};

}  // namespace freshet::log
