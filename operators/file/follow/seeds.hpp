#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include <freshet/operators/file/follow/trail.hpp>

namespace freshet::file {

/// Notes what each file's keys start from before any of its records is sent. So a file keeps its
/// keys even if it is renamed after a crash that no checkpoint came before.
///
/// The first file of a name is seeded by that name, as in a plain load, and later ones by their id.
class Seeds {
 public:
  explicit Seeds(std::filesystem::path folder) : folder_{std::move(folder)} {}

  /// The trail with which the file started, if it has been seen.
  [[nodiscard]] std::optional<Trail> find(const FileId& id) const;
  /// A trail at the start of a file that `find` does not know. `name_is_taken` if it is known that
  /// another file has had the name. Its note is durable after the next `sync`.
  Trail assign(const Sighting& file, bool name_is_taken);
  /// Notes a trail from a checkpoint, which another host may have begun. Durable as for `assign`.
  void adopt(const Trail& trail);
  void sync();
  /// The file has been emptied, so what it holds next gets other keys than `trail` gave.
  void renew(const Trail& trail);
  /// With its stub. Durable when it returns.
  void keep(const Trail& trail);
  void forget(const FileId& id);

 private:
  void note(const Trail& start);
  [[nodiscard]] std::filesystem::path note_file(const FileId& id) const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> unsynced_;
};

}  // namespace freshet::file
