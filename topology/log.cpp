#include <freshet/topology/log.hpp>

#include <cstdio>
#include <memory>
#include <mutex>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <unicode/utf8.h>

namespace freshet::log {
namespace {

class LineSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void redirect(std::function<void(std::string_view)> target) {
    const std::scoped_lock lock{mutex_};
    target_ = std::move(target);
  }

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    if (target_) {
      target_({line.data(), line.size()});
    } else {
      std::ignore = std::fwrite(line.data(), 1, line.size(), stderr);
    }
  }
  void flush_() override {}

 private:
  std::function<void(std::string_view)> target_;
};

/// Freshet's own logger, which leaves a program's default spdlog logger alone.
struct Log {
  Log() { logger.set_pattern("%Y-%m-%d %H:%M:%S.%e %l %v"); }

  std::shared_ptr<LineSink> sink = std::make_shared<LineSink>();
  spdlog::logger logger{"freshet", sink};
};

Log& instance() {
  static Log log;
  return log;
}

spdlog::level::level_enum to_spdlog(Level level) {
  switch (level) {
    case Level::debug:
      return spdlog::level::debug;
    case Level::info:
      return spdlog::level::info;
    case Level::warn:
      return spdlog::level::warn;
    case Level::error:
      return spdlog::level::err;
    case Level::off:
      return spdlog::level::off;
  }
  std::unreachable();
}

}  // namespace

void set_level(Level level) { instance().logger.set_level(to_spdlog(level)); }

void redirect(std::function<void(std::string_view)> sink) {
  instance().sink->redirect(std::move(sink));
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
  spdlog::logger& logger = instance().logger;
  if (logger.should_log(to_spdlog(level))) {
    logger.log(to_spdlog(level), printable(std::vformat(format, arguments)));
  }
}

}  // namespace freshet::log
