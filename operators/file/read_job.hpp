#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <freshet/operators/file/block_queue.hpp>
#include <freshet/operators/file/id_probe.hpp>
#include <freshet/operators/file/resume/file_group.hpp>
#include <freshet/operators/file/resume/position.hpp>
#include <freshet/operators/file/resume/sent_files.hpp>
#include <freshet/operators/file/resume/target_state.hpp>

namespace freshet::file {

/// What the reading thread does: it takes one task's inputs, from where the checkpoint says, to
/// the queue.
class ReadJob {
 public:
  /// `options` and `queue` must outlive it.
  ReadJob(std::vector<InputFile> inputs, const FileOptions& options, const TargetState& target,
          BlockQueue& queue);

  /// Before `resume_from`: no record may ever come twice, so a changed file ends the run.
  void forbid_repeats();
  /// Before `run`.
  void resume_from(const std::string& position);
  void run(const std::stop_token& stop);
  /// After `run`: none of what it read has arrived.
  void forget_sent() { sent_.forget_sent(); }

 private:
  void read_group(std::size_t first, const std::stop_token& stop);
  void start_again(std::size_t first);
  void hand_over(IdProbe::Blocks blocks, const std::stop_token& stop);

  std::vector<InputFile> inputs_;
  const FileOptions& options_;
  BlockQueue& queue_;
  std::size_t group_size_;
  bool can_resume_;
  bool forbids_repeats_ = false;
  Position position_;
  SentFiles sent_;
  IdProbe probe_;
};

}  // namespace freshet::file
