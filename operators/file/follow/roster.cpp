#include <freshet/operators/file/follow/roster.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/file/resume/sent_files.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::file {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_descriptors = 64;
constexpr std::size_t most_readers = 1024;
constexpr std::size_t most_departed = 16;
/// In settling times: how long a file is watched after it has left the patterns, and the longest
/// that a copy is waited for.
constexpr int patience = 30;

}  // namespace

Roster::Roster(const FileOptions& options, TaskInfo task, const fs::path& folder,
               bool forbids_repeats, std::stop_token stop)
    : options_{options},
      task_{std::move(task)},
      forbids_repeats_{forbids_repeats},
      stop_{std::move(stop)},
      patterns_{options.patterns},
      seeds_{folder} {
  patterns_.append_range(options.paths | std::views::transform(pattern_for));
}

void Roster::restore(Trail trail) {
  if (owns(trail.first_path)) restored_.push_back(std::move(trail));
}

void Roster::scan() {
  folders_.clear();
  rotating_families_.clear();
  const std::vector<Sighting> files = match_patterns();
  Files matched;
  std::set<fs::path> names;
  for (const Sighting& file : files) {
    matched.emplace(file.id, file);
    names.insert(file.path);
  }
  reopen_restored(matched);

  std::erase_if(of_other_tasks_, [&](const FileId& id) { return !matched.contains(id); });
  std::set<FileId> known = of_other_tasks_;
  for (auto cursor = cursors_.begin(); cursor != cursors_.end();) {
    if (update(*cursor, matched, names)) {
      known.insert(cursor++->trail().id);
    } else {
      std::erase(recent_, &*cursor);
      cursor = cursors_.erase(cursor);
    }
  }
  std::set<RecordKey> seeds_in_use;
  for (const Sighting& file : files) {
    if (known.insert(file.id).second) admit(file, seeds_in_use);
  }
  seeds_.sync();
  for (; departed_.size() > most_departed; departed_.pop_front()) {
    if (!known.contains(departed_.front().id)) seeds_.forget(departed_.front().id);
  }
}

std::vector<const Trail*> Roster::trails() const {
  std::vector<const Trail*> trails;
  trails.reserve(departed_.size() + cursors_.size() + restored_.size());
  for (const Trail& trail : departed_) trails.push_back(&trail);
  for (const Cursor& cursor : cursors_) trails.push_back(&cursor.trail());
  for (const Trail& trail : restored_) trails.push_back(&trail);
  return trails;
}

void Roster::touch(Cursor& cursor) {
  std::erase(recent_, &cursor);
  recent_.push_front(&cursor);
  if (recent_.size() > most_descriptors) recent_[most_descriptors]->file().close();
  if (recent_.size() <= most_readers) return;
  recent_.back()->drop_reader();
  recent_.pop_back();
}

std::vector<Sighting> Roster::match_patterns() {
  std::vector<Sighting> all;
  unmatched_.clear();
  for (const std::string& pattern : patterns_) {
    std::vector<Sighting> files = files_matching(pattern);
    if (files.empty()) unmatched_.push_back(pattern);
    sort_for_reading(files);
    all.append_range(files | std::views::as_rvalue);
  }
  return all;
}

/// Looks in the folder where the file was first found.
std::optional<Sighting> Roster::find_renamed(const Trail& trail) {
  const auto [folder, is_new] = folders_.try_emplace(trail.first_path.parent_path());
  if (is_new) {
    for (const Sighting& file : files_matching(pattern_for(folder->first) + "/*")) {
      folder->second.emplace(file.id, file);
    }
  }
  const auto found = folder->second.find(trail.id);
  if (found == folder->second.end() || found->second.path == trail.first_path) return std::nullopt;
  return found->second;
}

void Roster::reopen_restored(const Files& matched) {
  for (Trail& trail : std::exchange(restored_, {})) {
    if (const auto noted = seeds_.find(trail.id);
        noted && noted->seed == trail.seed &&
        noted->stub.sent.records > std::max(trail.mark.records, trail.stub.sent.records)) {
      trail.stub = noted->stub;
    }
    const auto found = matched.find(trail.id);
    if (const auto file = found != matched.end() ? found->second : find_renamed(trail)) {
      seeds_.adopt(trail);
      cursors_.emplace_back(std::move(trail), *file, options_, forbids_repeats_, stop_);
    } else {
      departed_.push_back(std::move(trail));
    }
  }
}

/// False if the cursor is to be dropped.
bool Roster::update(Cursor& cursor, const Files& matched, const std::set<fs::path>& names) {
  Trail trail = cursor.trail();
  const auto found = matched.find(trail.id);
  cursor.matches = found != matched.end();
  std::optional<Sighting> file =
      cursor.matches ? found->second
                     : find_renamed(trail).or_else([&] { return cursor.file().look_again(); });
  if (!file) {
    if (cursor.has_news(true)) {
      log::warn("{} has gone before it was read to its end", cursor.file().seen().path.string());
    }
    departed_.push_back(std::move(trail));
    return false;
  }

  if (file->path != trail.first_path) rotating_families_.insert(family_of(trail.first_path));
  cursor.rotated =
      !cursor.matches || (file->path != trail.first_path && names.contains(trail.first_path));
  cursor.see(*file);
  if (cursor.has_news(false)) touch(cursor);
  if (!cursor.holds_trail()) {
    log::warn("{} no longer starts with the {} records that were read: it was truncated or changed",
              file->path.string(), trail.mark.records);
    seeds_.renew(trail);
    trail.id = {};
  } else if (cursor.matches || cursor.has_news(true) ||
             !file->quiet_for(settling_time() * (file->deleted ? 1 : patience))) {
    return true;
  }
  departed_.push_back(std::move(trail));
  return false;
}

/// `seeds_in_use` is filled by the first call of a scan that needs it.
void Roster::admit(const Sighting& file, std::set<RecordKey>& seeds_in_use) {
  if (file.size == 0) return;
  const std::optional<Trail> noted = seeds_.find(file.id);
  const fs::path first_path = noted ? noted->first_path : file.path;
  if (!owns(first_path)) {
    of_other_tasks_.insert(file.id);
    return;
  }
  const std::string family = family_of(first_path);
  if (!noted && may_be_unfinished_copy(file, family)) return;
  std::optional<Trail> trail = inherit(file, family);
  if (!trail && !options_.follow) refuse_replacement(file);
  if (!trail) refuse_rewrite(file);
  if (!trail) trail = noted;
  if (seeds_in_use.empty()) {
    for (const Trail* const known : trails()) seeds_in_use.insert(known->seed);
  }
  if (!trail) {
    // Where files are renamed, another host may have met this one under another name.
    const bool rotates = rotating_families_.contains(family);
    const RecordKey name = digest_of(file.path.filename().native());
    trail = seeds_.assign(file, rotates || seeds_in_use.contains(name));
  }
  seeds_in_use.insert(trail->seed);
  cursors_.emplace_back(*std::move(trail), file, options_, forbids_repeats_, stop_);
}

/// The trail of a departed file, if `file` is that one again or a copy of it.
std::optional<Trail> Roster::inherit(const Sighting& file, const std::string& family) {
  std::optional<std::size_t> whole;
  std::optional<std::size_t> partial;
  for (std::size_t at = departed_.size(); at-- > 0 && !whole;) {
    const Trail& trail = departed_[at];
    const bool is_itself = trail.id == file.id;
    if (!is_itself && (!trail.head || family_of(trail.first_path) != family ||
                       cursor_at(trail, file).read_head() != trail.head)) {
      continue;
    }
    if (cursor_at(trail, file).holds_trail()) {
      whole = at;
    } else if (!partial && !is_itself) {
      partial = at;
    }
  }
  if (!whole && !partial) return std::nullopt;

  const auto heritage = departed_.begin() + static_cast<std::ptrdiff_t>(whole ? *whole : *partial);
  Trail trail = *heritage;
  if (!whole) {
    refuse_edit(file, trail);
    trail = {.first_path = trail.first_path, .seed = trail.seed};
  }
  log::info("{} is taken for what {} was, and is read from record {}", file.path.string(),
            trail.first_path.string(), trail.mark.records + 1);
  if (heritage->id != file.id) seeds_.forget(heritage->id);
  trail.id = file.id;
  seeds_.keep(trail);
  departed_.erase(heritage);
  return trail;
}

/// Rotation by copying, and compression, make the copy while the original is still there.
bool Roster::may_be_unfinished_copy(const Sighting& file, const std::string& family) {
  if (!options_.follow) return false;
  const std::chrono::system_clock::time_point born{std::chrono::nanoseconds{file.id.born}};
  const bool is_fresh = !file.quiet_for(settling_time()) &&
                        std::chrono::system_clock::now() - born < settling_time() * patience;
  return std::ranges::any_of(cursors_, [&](Cursor& original) {
    const Trail& trail = original.trail();
    if (!trail.head) return false;
    // A deleted original departs soon. A file that takes the name of a renamed one is no copy.
    const bool in_doubt =
        original.file().seen().deleted || (is_fresh && trail.first_path != file.path);
    if (!in_doubt || family_of(trail.first_path) != family) return false;
    const RecordKey head = cursor_at(trail, file).read_head();
    return head == trail.head || (!head && trail.first_path != file.path);
  });
}

void Roster::refuse_edit(const Sighting& file, const Trail& trail) const {
  if (forbids_repeats_) {
    throw counted_file_error(file.path.string());
  }
  if (!minds_repeats() || file.path != trail.first_path) return;
  // A log that was emptied may start with the same lines again.
  if (options_.follow && !cursor_at(trail, file).has_last_record()) return;
  throw edited_file_error(file.path.string(), trail.mark.records, options_.target.name);
}

/// Refuses a file that was edited at its start, in place or by a rename over it.
void Roster::refuse_rewrite(const Sighting& file) {
  if (!minds_repeats()) return;
  const auto check = [&](const Trail& trail) {
    if (trail.first_path != file.path || trail.mark.records < Trail::head_records) return;
    if (!find_renamed(trail) && cursor_at(trail, file).has_last_record()) refuse_edit(file, trail);
  };
  bool has_successor = false;
  for (Cursor& cursor : cursors_) {
    if (cursor.trail().first_path != file.path) continue;
    has_successor = true;
    if (cursor.file().seen().deleted) check(cursor.trail());
  }
  const auto last = std::ranges::find_last(departed_, file.path, &Trail::first_path);
  if (!has_successor && !last.empty()) check(last.front());
}

/// A file that has taken the place of one that is nowhere to be found may be that one, edited at
/// its start. A run that ends can afford to ask.
void Roster::refuse_replacement(const Sighting& file) {
  if (!minds_repeats()) return;
  const auto had_its_name = [&](const Trail& trail) { return trail.first_path == file.path; };
  const auto last = std::ranges::find_last_if(departed_, had_its_name);
  if (last.empty() || last.front().mark.records == 0) return;
  if (std::ranges::any_of(cursors_, had_its_name, &Cursor::trail) || find_renamed(last.front()))
    return;
  throw ConfigError{std::format(
      "{} has changed or been replaced since {} records were read from it, and any that it repeats "
      "would be doubled: restore it or, if all of its records are new, add --append",
      file.path.string(), last.front().mark.records)};
}

/// Whether a record that is read again under another key would be doubled against the user's will.
bool Roster::minds_repeats() const {
  return !options_.append &&
         (forbids_repeats_ || (options_.id_field.empty() && !options_.target.name.empty()));
}

Cursor Roster::cursor_at(const Trail& trail, const Sighting& file) const {
  return {trail, file, options_, forbids_repeats_, stop_};
}

bool Roster::owns(const fs::path& first_path) const {
  return digest_of(family_of(first_path)).low % task_.parallelism == task_.index;
}

}  // namespace freshet::file
