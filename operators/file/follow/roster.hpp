#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include <freshet/operators/file/follow/cursor.hpp>
#include <freshet/operators/file/follow/seeds.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::file {

/// Knows which files one task reads, and which is which after renames, truncations and copies.
class Roster {
 public:
  /// `options` must outlive it. It keeps notes in `folder`.
  Roster(const FileOptions& options, TaskInfo task, const std::filesystem::path& folder,
         bool forbids_repeats, std::stop_token stop);

  /// Before the first `scan`.
  void restore(Trail trail);
  /// Looks at the files again. After `Outdated`, it must be repeated before any is read.
  void scan();

  /// In the order in which they were found, so a rotated file comes before its successor.
  [[nodiscard]] std::list<Cursor>& cursors() { return cursors_; }
  /// The patterns that matched nothing.
  [[nodiscard]] const std::vector<std::string>& unmatched() const { return unmatched_; }
  /// For the checkpoint: those of the files that have gone lately, then the others.
  [[nodiscard]] std::vector<const Trail*> trails() const;
  /// A rotated or copied file that stays unchanged for this long is taken to be complete.
  [[nodiscard]] std::chrono::milliseconds settling_time() const { return options_.poll_period * 8; }
  /// Makes `cursor` the last to lose its descriptor and its reader.
  void touch(Cursor& cursor);
  /// Before the stub is sent, so that it is known after a crash that no checkpoint came before.
  void note_stub(const Trail& trail) { seeds_.keep(trail); }

 private:
  using Files = std::map<FileId, Sighting>;

  std::vector<Sighting> match_patterns();
  std::optional<Sighting> find_renamed(const Trail& trail);
  void reopen_restored(const Files& matched);
  bool update(Cursor& cursor, const Files& matched, const std::set<std::filesystem::path>& names);
  void admit(const Sighting& file, std::set<RecordKey>& seeds_in_use);
  std::optional<Trail> inherit(const Sighting& file, const std::string& family);
  bool may_be_unfinished_copy(const Sighting& file, const std::string& family);
  void refuse_edit(const Sighting& file, const Trail& trail) const;
  void refuse_rewrite(const Sighting& file);
  void refuse_replacement(const Sighting& file);
  [[nodiscard]] bool minds_repeats() const;
  [[nodiscard]] Cursor cursor_at(const Trail& trail, const Sighting& file) const;
  [[nodiscard]] bool owns(const std::filesystem::path& first_path) const;

  const FileOptions& options_;
  TaskInfo task_;
  bool forbids_repeats_;
  std::stop_token stop_;
  std::vector<std::string> patterns_;
  std::vector<std::string> unmatched_;
  Seeds seeds_;
  std::deque<Trail> restored_;
  std::list<Cursor> cursors_;
  std::deque<Trail> departed_;               // oldest first; a copy of one takes its place
  std::deque<Cursor*> recent_;               // latest first
  std::set<std::string> rotating_families_;  // with a renamed file, as of this scan
  std::set<FileId> of_other_tasks_;
  std::map<std::filesystem::path, Files> folders_;  // listed during this scan
};

}  // namespace freshet::file
