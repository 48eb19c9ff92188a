#include <freshet/operators/file/follow/growing_file.hpp>

#include <algorithm>
#include <cerrno>
#include <format>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

constexpr std::size_t most_recent = 1024;

[[noreturn]] void fail(const std::filesystem::path& path) {
  throw FatalError{
      std::format("cannot read {}: {}", path.string(), std::generic_category().message(errno))};
}

}  // namespace

class GrowingFile::Source final : public ByteSource {
 public:
  explicit Source(GrowingFile& file) : file_{file} {}
  std::size_t read(std::span<char> into) override { return file_.read(into); }

 private:
  GrowingFile& file_;
};

std::optional<Sighting> GrowingFile::look_again() const {
  return descriptor_ < 0 ? std::nullopt : look_at(seen_.path, descriptor_);
}

std::unique_ptr<ByteSource> GrowingFile::from_start() {
  offset_ = 0;
  recent_.clear();
  ended_ = false;
  return std::make_unique<Source>(*this);
}

bool GrowingFile::is_intact() { return bytes_before(offset_) == recent_; }

std::string GrowingFile::bytes_before(std::uint64_t offset) {
  std::string bytes(std::min<std::uint64_t>(offset, most_recent), '\0');
  bytes.resize(read_at(offset - bytes.size(), bytes));
  return bytes;
}

void GrowingFile::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

std::size_t GrowingFile::read(std::span<char> into) {
  if (stop_.stop_requested()) throw Interrupted{};
  if (offset_ >= seen_.size) {
    if (ended_) return 0;
    throw Starved{};
  }
  const std::size_t size =
      read_at(offset_, into.first(std::min<std::uint64_t>(into.size(), seen_.size - offset_)));
  // Checking after the read leaves no moment in which a truncation could go unseen.
  if (size == 0 || !is_intact()) throw Outdated{};
  offset_ += size;
  recent_.append_range(into.first(size).last(std::min(size, most_recent)));
  recent_.erase(0, recent_.size() - std::min(recent_.size(), most_recent));
  return size;
}

std::size_t GrowingFile::read_at(std::uint64_t offset, std::span<char> into) {
  if (descriptor_ < 0) open();
  while (true) {
    const ssize_t size = ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (size >= 0) return static_cast<std::size_t>(size);
    if (errno != EINTR) fail(seen_.path);
  }
}

void GrowingFile::open() {
  descriptor_ = ::open(seen_.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor_ < 0 && errno != ENOENT) fail(seen_.path);
  if (const auto opened = look_again(); opened && opened->id == seen_.id) return;
  close();
  throw Outdated{};
}

}  // namespace freshet::file
