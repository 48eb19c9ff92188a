#include <freshet/topology/log.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log_settings.hpp>

namespace freshet::log {
namespace {

struct LevelStyle {
  std::string_view name;
  spdlog::level::level_enum spdlog_level;
  std::string_view color;
};

/// In the order of `Level`.
constexpr std::array<LevelStyle, 5> levels{{
    {"debug", spdlog::level::debug, "\x1b[2m"},
    {"info", spdlog::level::info, "\x1b[32m"},
    {"warning", spdlog::level::warn, "\x1b[33;1m"},
    {"error", spdlog::level::err, "\x1b[31;1m"},
    {"off", spdlog::level::off, ""},
}};

spdlog::level::level_enum to_spdlog(Level level) {
  return levels.at(std::to_underlying(level)).spdlog_level;
}

Level level_at(decltype(levels)::const_iterator style) {
  return static_cast<Level>(style - levels.begin());
}

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

class LineSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void redirect(std::function<void(std::string_view)> target) {
    const std::scoped_lock lock{mutex_};
    target_ = std::move(target);
  }

  std::atomic<Format> format = Format::text;
  std::atomic<bool> colored = false;

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const LevelStyle& style = *std::ranges::find(levels, message.level, &LevelStyle::spdlog_level);
    const std::string line =
        format == Format::json ? json_line(message, style) : text_line(message, style);
    if (target_) {
      target_(line);
    } else {
      std::ignore = std::fwrite(line.data(), 1, line.size(), stderr);
    }
  }
  void flush_() override {}

 private:
  static std::string json_line(const spdlog::details::log_msg& message, const LevelStyle& style) {
    const auto time = std::chrono::floor<std::chrono::milliseconds>(message.time);
    JsonObject line;
    line.add("time", std::format("{:%FT%T}Z", time)).add("level", style.name);
    line.add("message", std::string_view{message.payload.data(), message.payload.size()});
    return line.text() + '\n';
  }

  std::string text_line(const spdlog::details::log_msg& message, const LevelStyle& style) {
    spdlog::memory_buf_t formatted;
    formatter_->format(message, formatted);
    std::string line{formatted.data(), formatted.size()};
    if (colored) {
      line.insert(message.color_range_end, "\x1b[0m");
      line.insert(message.color_range_start, style.color);
    }
    return line;
  }

  std::function<void(std::string_view)> target_;
};

/// Freshet's own logger, which leaves a program's default spdlog logger alone.
struct Log {
  Log() { logger.set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$ %v"); }

  std::shared_ptr<LineSink> sink = std::make_shared<LineSink>();
  spdlog::logger logger{"freshet", sink};
  std::mutex listeners_mutex;
  std::vector<const Listener*> listeners;
};

Log& instance() {
  static Log log;
  return log;
}

}  // namespace

void set_level(Level level) { instance().logger.set_level(to_spdlog(level)); }

Level level() {
  return level_at(std::ranges::find(levels, instance().logger.level(), &LevelStyle::spdlog_level));
}

void set_format(Format format) { instance().sink->format = format; }
Format format() { return instance().sink->format; }

Level parse_level(std::string_view text) {
  if (text == "warn") return Level::warn;
  const auto* const style = std::ranges::find(levels, text, &LevelStyle::name);
  if (style != levels.end()) return level_at(style);
  throw ConfigError{
      std::format("--log-level takes debug, info, warning, error or off, not {:?}", text)};
}

Format parse_format(std::string_view text) {
  if (text == "text") return Format::text;
  if (text == "json") return Format::json;
  throw ConfigError{std::format("--log-format takes text or json, not {:?}", text)};
}

bool goes_to_terminal() { return ::isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb"; }

void allow_color() {
  instance().sink->colored = goes_to_terminal() && variable("NO_COLOR").empty();
}

void redirect(std::function<void(std::string_view)> sink) {
  instance().sink->redirect(std::move(sink));
}

Listener::Listener(std::function<void(Level, std::string_view)> hear) : hear_{std::move(hear)} {
  const std::scoped_lock lock{instance().listeners_mutex};
  instance().listeners.push_back(this);
}

Listener::~Listener() {
  const std::scoped_lock lock{instance().listeners_mutex};
  std::erase(instance().listeners, this);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto* units = reinterpret_cast<const std::uint8_t*>(text.data());
    std::size_t length = 0;
    UChar32 code = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"   // inside ICU's macro
    U8_NEXT(units, length, text.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions)
#pragma GCC diagnostic pop
    const std::string_view bytes = text.substr(0, length);
    text.remove_prefix(length);
    if (code >= 0x20 && (code < 0x7f || code > 0x9f)) {
      result += bytes;
      continue;
    }
    for (const char byte : bytes) {
      result += std::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return result;
}

void write(Level level, std::string_view format, std::format_args arguments) {
  Log& log = instance();
  if (level < Level::warn && !log.logger.should_log(to_spdlog(level))) return;
  const std::string message = printable(std::vformat(format, arguments));
  log.logger.log(to_spdlog(level), message);
  if (level < Level::warn) return;
  const std::scoped_lock lock{log.listeners_mutex};
  for (const Listener* listener : log.listeners) (*listener)(level, message);
}

}  // namespace freshet::log
