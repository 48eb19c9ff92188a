#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <freshet/operators/file/block_queue.hpp>
#include <freshet/operators/file/follow/roster.hpp>
#include <freshet/operators/file/follow/turn_log.hpp>
#include <freshet/operators/file/id_probe.hpp>

namespace freshet::file {

/// What the reading thread does for files that grow, rotate and come to match: it takes what is
/// new in them to the queue, once or for ever.
class FollowJob {
 public:
  struct Setting {
    TaskInfo task;
    std::filesystem::path folder;  ///< For notes.
    std::optional<std::string> position;
    bool forbids_repeats = false;
    bool replaces_stubs = true;
    /// Told what is waited for, or empty text, when that changes.
    std::function<void(std::string)> on_waiting;
    /// Told how many bytes the files have beyond what was read.
    std::function<void(double)> on_lag = [](double /*bytes*/) {};
  };

  /// `options` and `queue` must outlive it.
  FollowJob(const FileOptions& options, Setting setting, BlockQueue& queue, std::stop_token stop);

  /// Returns at the end of the files, unless they are followed.
  void run();

 private:
  void restore(const std::string& position);
  bool read_round();
  void report_unmatched();
  void measure_lag();
  void repeat_turns();
  void read_news();
  [[nodiscard]] bool reads_to_end(Cursor& cursor) const;
  bool is_being_written(Cursor& cursor);
  std::unique_ptr<Block> read(Cursor& cursor, std::size_t most);
  void send(std::unique_ptr<Block> block);
  void mark_and_flush();
  void pass_on(std::unique_ptr<Block> block);

  const FileOptions& options_;
  Setting setting_;
  BlockQueue& queue_;
  std::stop_token stop_;
  std::string job_;
  Roster roster_;
  IdProbe probe_;
  std::optional<TurnLog> turns_;
  std::deque<TurnLog::Turn> to_repeat_;
  std::uint64_t records_ = 0;    // over all runs
  std::unique_ptr<Block> held_;  // the latest, until it is known whether it gets a position
  std::size_t unmarked_bytes_ = 0;
  std::string waiting_;
  double lag_ = 0;
};

}  // namespace freshet::file
