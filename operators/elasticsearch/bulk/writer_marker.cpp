#include <freshet/operators/elasticsearch/bulk/writer_marker.hpp>

#include <format>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <freshet/topology/errors.hpp>

namespace freshet::elasticsearch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".writer";

/// The lock is a shared one, so that tasks which look at the same time all see the same.
bool is_unlocked(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool unlocked = ::flock(descriptor, LOCK_SH | LOCK_NB) == 0;
  ::close(descriptor);
  return unlocked;
}

/// A file that stays costs the next run one grace period, which is no reason to fail this one.
void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

}  // namespace

WriterMarker::WriterMarker(const fs::path& state_dir, std::string_view cluster) {
  if (state_dir.empty()) return;
  folder_ = state_dir / "writers" / state_file_name(cluster);
  std::error_code no_folder;
  for (const fs::path& path : fs::directory_iterator{folder_, no_folder}) {
    if (path.extension() == extension && is_unlocked(path)) orphans_.push_back(path);
  }
}

void WriterMarker::remove_orphans() {
  for (const fs::path& path : orphans_) discard(path);
  orphans_.clear();
}

void WriterMarker::create() {
  std::random_device random;
  const fs::path draft = folder_ / std::format("{:08x}{:08x}", random(), random());
  path_ = fs::path{draft}.replace_extension(extension);
  // It gets its name only once it is locked, or another task could take it for an orphan.
  if (!file_.emplace(draft).try_lock() || ::rename(draft.c_str(), path_.c_str()) != 0) {
    throw FatalError{std::format("cannot lock {}: choose another --state-dir", path_.string())};
  }
}

void WriterMarker::remove() {
  if (file_) discard(path_);
  file_.reset();
}

}  // namespace freshet::elasticsearch
