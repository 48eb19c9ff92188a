#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::runtime {

/// The errors and dead letters that a worker's observer has not taken yet. It keeps only the first
/// few of each, so that a flood costs next to nothing. Safe from any thread.
class Journal {
 public:
  static constexpr std::size_t capacity = 20;

  /// Its text has been through `shown_text`.
  struct Entry {
    std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
    log::Level level = log::Level::warn;
    std::string message;
    // Of a dead letter.
    std::string component;
    std::string place;
    std::string original;
  };

  void add_error(log::Level level, std::string_view message);
  void add_letter(const DeadLetter& letter);
  [[nodiscard]] bool has_room_for_letter() const;

  [[nodiscard]] std::vector<Entry> take_errors();
  [[nodiscard]] std::vector<Entry> take_letters();

 private:
  mutable std::mutex mutex_;
  std::vector<Entry> errors_;
  std::vector<Entry> letters_;
};

}  // namespace freshet::runtime
