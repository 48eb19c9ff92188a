#include <freshet/topology/state_files.hpp>

#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <format>
#include <fstream>
#include <iterator>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/state_sync.hpp>
#include <freshet/topology/value.hpp>

namespace freshet {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error = errno) {
  throw FatalError{std::format("cannot {} {}: {}; repair that, or choose another --state-dir",
                               action, path.string(), std::generic_category().message(error))};
}

void sync_folder_of(const fs::path& path, int (*sync)(int) = ::fsync) {
  const fs::path folder = fs::absolute(path).parent_path();
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) fail("open", folder);
  const int error = sync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  if (error != 0) fail("sync", folder, error);
}

}  // namespace

fs::path default_state_dir() {
  // NOLINTBEGIN(concurrency-mt-unsafe): Freshet never changes the environment.
  const char* const state_home = std::getenv("XDG_STATE_HOME");
  const char* const home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  if (state_home != nullptr && *state_home == '/') return fs::path{state_home} / "freshet";
  if (home != nullptr && *home != '\0') return fs::path{home} / ".local/state/freshet";
  throw ConfigError{"neither XDG_STATE_HOME nor HOME is set: name a folder with --state-dir"};
}

std::string state_file_name(std::string_view key) {
  std::string name{key.substr(0, 48)};
  for (char& letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    if (code > 0x7f || std::isalnum(code) == 0) letter = '_';
  }
  return std::format("{}-{:016x}", name, Value{key}.hash());
}

StateFile::StateFile(fs::path path) : path_{std::move(path)} {
  const auto open = [this] {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  };
  open();
  if (descriptor_ < 0 && path_.has_parent_path()) {
    std::error_code error;
    fs::create_directories(path_.parent_path(), error);
    if (error) fail("create", path_.parent_path(), error.value());
    open();
  }
  if (descriptor_ < 0) fail("open", path_);
}

StateFile::~StateFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

StateFile StateFile::locked(const fs::path& path) {
  while (true) {
    StateFile file{path};
    if (::flock(file.descriptor_, LOCK_EX) != 0) {
      if (errno == EINTR) continue;
      fail("lock", path);
    }
    struct stat opened{};
    struct stat named{};
    if (::fstat(file.descriptor_, &opened) != 0) fail("examine", path);
    if (::stat(path.c_str(), &named) == 0 && named.st_ino == opened.st_ino) return file;
  }
}

bool StateFile::try_lock() {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail("lock", path_);
  return false;
}

void StateFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write", path_);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void StateFile::sync() {
  if (::fdatasync(descriptor_) != 0) fail("sync", path_);
  sync_folder_of(path_);
}

void sync_state_files(std::span<const fs::path> paths) {
  constexpr std::size_t many = 16;
  if (paths.size() >= many) return sync_folder_of(paths.front(), ::syncfs);
  for (const fs::path& path : paths) StateFile{path}.sync();
}

std::optional<std::string> read_state_file(const fs::path& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) fail("read", path);
  return std::string{std::istreambuf_iterator<char>{file}, {}};
}

void replace_state_file(const fs::path& path, std::string_view content) {
  fs::path draft = path;
  draft += ".new";
  ::unlink(draft.c_str());  // what a crash left
  StateFile file{draft};
  file.append(content);
  file.sync();
  if (::rename(draft.c_str(), path.c_str()) != 0) fail("replace", path);
  sync_folder_of(path);
}

}  // namespace freshet
