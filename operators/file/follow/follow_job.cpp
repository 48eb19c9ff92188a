#include <freshet/operators/file/follow/follow_job.hpp>

#include <algorithm>
#include <format>
#include <limits>
#include <set>
#include <sstream>
#include <utility>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/operators/file/resume/position.hpp>
#include <freshet/operators/file/resume/target_state.hpp>
#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::file {
namespace {

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();
/// A position is made for about this much input for each file that it lists.
constexpr std::size_t bytes_per_trail = 1024;
/// With very many files, the pause grows to this many times what a look at them takes.
constexpr int idle_ratio = 50;

void pause(Clock::duration time, const std::stop_token& stop) {
  if (!sleep_for(time, stop)) throw Interrupted{};
}

/// Not the target's folder: a record keeps its key, and so its dead letter, in a new index too.
std::filesystem::path seeds_folder(const TaskInfo& task) {
  auto folder = task.state_dir / "followed" /
                state_file_name(std::format("{}/{}", task.topology, task.component));
  require_known_folder(folder);
  return folder;
}

}  // namespace

FollowJob::FollowJob(const FileOptions& options, Setting setting, BlockQueue& queue,
                     std::stop_token stop)
    : options_{options},
      setting_{std::move(setting)},
      queue_{queue},
      stop_{std::move(stop)},
      job_{job_of(options)},
      roster_{options, setting_.task, seeds_folder(setting_.task), setting_.forbids_repeats, stop_},
      probe_{options.id_field} {
  if (setting_.position) restore(*setting_.position);
  if (!setting_.forbids_repeats) return;
  const TaskInfo& task = setting_.task;
  turns_.emplace(
      setting_.folder / "turns" /
      state_file_name(std::format("{}/{}/{}", task.topology, task.component, task.index)));
  to_repeat_ = turns_->from(records_);
}

/// A position is a line with the job and the number of records, then a line for each trail.
void FollowJob::restore(const std::string& position) {
  std::istringstream lines{position};
  if (std::string job; !(lines >> job) || job != job_) {
    if (setting_.forbids_repeats) throw changed_options_error();
    return;
  }
  lines >> records_;
  for (std::string line; std::getline(lines, line);) {
    if (auto trail = Trail::from_text(line)) roster_.restore(*std::move(trail));
  }
  probe_.settle();
}

void FollowJob::run() {
  Clock::duration idle_round{};
  while (true) {
    const std::uint64_t before = records_;
    const Clock::time_point start = Clock::now();
    const bool complete = read_round();
    if (complete && !options_.follow) break;
    const Clock::duration took = Clock::now() - start;
    // The lesser of two rounds, since a single long one may have verified a large file.
    const Clock::duration cost = std::min(took, std::exchange(idle_round, took));
    if (records_ == before) {
      pause(std::max<Clock::duration>(options_.poll_period, cost * idle_ratio), stop_);
    } else {
      idle_round = {};
      if (took < options_.poll_period / 10) pause(options_.poll_period / 10, stop_);
    }
  }
  for (auto& block : probe_.decide()) queue_.push(std::move(block), stop_);
}

/// False if a file changed under it.
bool FollowJob::read_round() {
  bool complete = true;
  try {
    roster_.scan();
    report_unmatched();
    measure_lag();
    repeat_turns();
    read_news();
  } catch (const Outdated&) {
    complete = false;
  } catch (const FatalError&) {
    // The trails may be ahead of what was sent, so the last block goes without a position.
    if (held_) pass_on(std::move(held_));
    throw;
  }
  mark_and_flush();
  return complete;
}

void FollowJob::report_unmatched() {
  const std::vector<std::string>& unmatched = roster_.unmatched();
  const std::string reason =
      unmatched.empty() ? "" : std::format("no file matches {}", listed(unmatched));
  if (std::exchange(waiting_, reason) == reason) return;
  if (options_.follow) setting_.on_waiting(reason);
  if (options_.follow || reason.empty()) return;
  // After a first run, files may well have been rotated away.
  if (!setting_.position && setting_.task.parallelism == 1) {
    throw ConfigError{reason + ": there is no such file"};
  }
  log::warn("{}", reason);
}

void FollowJob::measure_lag() {
  lag_ = 0;
  for (Cursor& cursor : roster_.cursors()) {
    const std::uint64_t size = cursor.file().seen().size;
    if (cursor.has_news(false))
      lag_ += static_cast<double>(size - std::min(cursor.file().offset(), size));
  }
  setting_.on_lag(lag_);
}

void FollowJob::repeat_turns() {
  for (; !to_repeat_.empty(); to_repeat_.pop_front()) {
    const auto cursor = std::ranges::find(roster_.cursors(), to_repeat_.front().seed,
                                          [](const Cursor& any) { return any.trail().seed; });
    const std::uint64_t end = to_repeat_.size() > 1 ? to_repeat_[1].start : no_limit;
    while (cursor != roster_.cursors().end() && records_ < end) {
      std::unique_ptr<Block> block = read(*cursor, end - records_);
      if (!block) break;
      send(std::move(block));
    }
    // If the files cannot give that order any more, the stream finds out whether it matters.
    if (records_ < end) to_repeat_.resize(1);
  }
}

void FollowJob::read_news() {
  std::set<std::string> held_up;
  for (Cursor& cursor : roster_.cursors()) {
    const auto family = [&] { return family_of(cursor.trail().first_path); };
    if (!held_up.empty() && held_up.contains(family())) continue;
    while (cursor.has_news(reads_to_end(cursor))) {
      std::unique_ptr<Block> block = read(cursor, no_limit);
      if (!block) break;
      if (turns_) turns_->note({.start = records_, .seed = cursor.trail().seed});
      send(std::move(block));
    }
    // Its successor waits until its last line is complete, or is given up on.
    if (cursor.rotated && cursor.unfinished()) held_up.insert(family());
  }
}

bool FollowJob::reads_to_end(Cursor& cursor) const {
  return !options_.follow ||
         (cursor.rotated && cursor.file().seen().quiet_for(roster_.settling_time()));
}

/// A last line without its end is left to the next run if the file grows within the settling time.
bool FollowJob::is_being_written(Cursor& cursor) {
  if (!cursor.unfinished()) return false;
  const Sighting& seen = cursor.file().seen();
  while (true) {
    if (const auto now = cursor.file().look_again(); now && now->size > seen.size) return true;
    if (seen.quiet_for(roster_.settling_time())) return false;
    pause(options_.poll_period / 4, stop_);
  }
}

std::unique_ptr<Block> FollowJob::read(Cursor& cursor, std::size_t most) {
  roster_.touch(cursor);
  cursor.replaces_stubs = setting_.replaces_stubs;
  const std::uint64_t before = cursor.file().offset();
  const Mark stub = cursor.trail().stub.sent;
  std::unique_ptr<Block> block = cursor.read(most, options_.follow && reads_to_end(cursor));
  if (!block && !options_.follow && !is_being_written(cursor)) block = cursor.read(most, true);
  if (const Mark now = cursor.trail().stub.sent; now != stub && now.records > 0) {
    roster_.note_stub(cursor.trail());
  }
  const std::uint64_t bytes = std::max(cursor.file().offset(), before) - before;
  options_.progress->bytes_read += bytes;
  setting_.on_lag(lag_ = std::max(lag_ - static_cast<double>(bytes), 0.0));
  return block;
}

void FollowJob::send(std::unique_ptr<Block> block) {
  std::swap(held_, block);
  records_ += held_->records.size();
  unmarked_bytes_ += held_->bytes();
  if (block) pass_on(std::move(block));
  if (unmarked_bytes_ >= roster_.cursors().size() * bytes_per_trail) mark_and_flush();
}

void FollowJob::mark_and_flush() {
  if (!held_) return;
  held_->position = std::format("{} {}", job_, records_);
  for (const Trail* const trail : roster_.trails()) held_->position += '\n' + trail->to_text();
  unmarked_bytes_ = 0;
  pass_on(std::move(held_));
}

void FollowJob::pass_on(std::unique_ptr<Block> block) {
  for (auto& passed : probe_.pass(std::move(block), options_.follow)) {
    queue_.push(std::move(passed), stop_);
  }
}

}  // namespace freshet::file
