#include <freshet/operators/file/follow/sighting.hpp>

#include <algorithm>
#include <format>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

namespace freshet::file {
namespace {

namespace fs = std::filesystem;
using std::chrono::system_clock;

std::chrono::nanoseconds since_epoch(statx_timestamp time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

std::string FileId::to_text() const { return std::format("{}-{}", inode, born); }

bool Sighting::quiet_for(std::chrono::milliseconds time) const {
  return std::chrono::abs(system_clock::now() - changed) >= time;
}

std::optional<Sighting> look_at(const fs::path& path, int descriptor) {
  struct statx status{};
  constexpr unsigned wanted = STATX_BASIC_STATS | STATX_BTIME;
  const int result = descriptor < 0 ? ::statx(AT_FDCWD, path.c_str(), 0, wanted, &status)
                                    : ::statx(descriptor, "", AT_EMPTY_PATH, wanted, &status);
  if (result != 0 || !S_ISREG(status.stx_mode)) return std::nullopt;
  const bool has_birth = (status.stx_mask & STATX_BTIME) != 0;
  return Sighting{.path = path,
                  .id = {.inode = status.stx_ino,
                         .born = has_birth ? since_epoch(status.stx_btime).count() : 0},
                  .size = status.stx_size,
                  .modified = system_clock::time_point{since_epoch(status.stx_mtime)},
                  .changed = system_clock::time_point{since_epoch(status.stx_ctime)},
                  .deleted = status.stx_nlink == 0};
}

std::vector<Sighting> files_matching(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&::globfree)> owner{&found, ::globfree};
  // With GLOB_NOCHECK, a name such as `a[1].csv` also finds the file that is called so.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only the expansion of `~` is, which is off.
  ::glob(pattern.c_str(), GLOB_NOSORT | GLOB_NOCHECK, nullptr, &found);
  std::vector<Sighting> files;
  for (const char* const path : std::span{found.gl_pathv, found.gl_pathc}) {
    if (auto file = look_at(fs::absolute(path))) files.push_back(*std::move(file));
  }
  return files;
}

std::string pattern_for(const fs::path& path) {
  std::string pattern;
  for (const char c : path.native()) {
    if (std::string_view{R"(*?[\)"}.contains(c)) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string family_of(const fs::path& path) {
  const std::string& text = path.native();
  return text.substr(0, text.find('.', text.rfind('/') + 2));
}

void sort_for_reading(std::vector<Sighting>& files) {
  // In a tie, the last byte puts `app.log.1` before `app.log`.
  std::ranges::sort(files, {}, [](const Sighting& file) {
    return std::tuple{family_of(file.path), file.modified, file.path.native() + '\xff'};
  });
}

}  // namespace freshet::file
