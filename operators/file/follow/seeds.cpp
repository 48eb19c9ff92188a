#include <freshet/operators/file/follow/seeds.hpp>

#include <utility>

#include <freshet/operators/file/splitter.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/state_sync.hpp>

namespace freshet::file {

namespace fs = std::filesystem;

std::optional<Trail> Seeds::find(const FileId& id) const {
  return read_state_file(note_file(id)).and_then(Trail::from_text);
}

Trail Seeds::assign(const Sighting& file, bool name_is_taken) {
  std::error_code gone;
  const std::string name = fs::canonical(file.path, gone).filename();
  const std::string id = file.id.to_text();
  const fs::path claim_file = folder_ / "first" / state_file_name(name);
  StateFile claim = StateFile::locked(claim_file);
  std::string holder = read_state_file(claim_file).value_or("");
  if (holder.empty()) claim.append(holder = id);
  const bool by_name = holder == id && !name_is_taken && !gone;
  Trail trail{.first_path = file.path, .id = file.id, .seed = digest_of(by_name ? name : id)};
  note(trail);
  return trail;
}

void Seeds::adopt(const Trail& trail) {
  if (!find(trail.id)) note({.first_path = trail.first_path, .id = trail.id, .seed = trail.seed});
}

/// A note that a crash has torn is no note, and none of the file's records had been sent.
void Seeds::note(const Trail& start) {
  const fs::path& file = unsynced_.emplace_back(note_file(start.id));
  fs::remove(file);
  StateFile{file}.append(start.to_text());
}

void Seeds::sync() { sync_state_files(std::exchange(unsynced_, {})); }

void Seeds::renew(const Trail& trail) {
  if (const auto noted = find(trail.id); noted && noted->seed != trail.seed) return;
  keep({.first_path = trail.first_path,
        .id = trail.id,
        .seed = chained(trail.seed, digest_of(trail.id.to_text()))});
}

void Seeds::keep(const Trail& trail) {
  const Trail start{
      .first_path = trail.first_path, .id = trail.id, .seed = trail.seed, .stub = trail.stub};
  replace_state_file(note_file(trail.id), start.to_text());
}

void Seeds::forget(const FileId& id) { fs::remove(note_file(id)); }

fs::path Seeds::note_file(const FileId& id) const { return folder_ / "seeds" / id.to_text(); }

}  // namespace freshet::file
