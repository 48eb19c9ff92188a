#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include <freshet/operators/file/bytes/window.hpp>
#include <freshet/operators/file/follow/sighting.hpp>

namespace freshet::file {

/// A file was moved or rewritten since it was last looked at.
struct Outdated : std::exception {};

/// The bytes of a file up to the size that it was last seen with. It keeps its place while its
/// descriptor is closed.
class GrowingFile {
 public:
  GrowingFile(Sighting seen, std::stop_token stop)
      : seen_{std::move(seen)}, stop_{std::move(stop)} {}
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile() { close(); }

  [[nodiscard]] const Sighting& seen() const { return seen_; }
  void see(Sighting seen) { seen_ = std::move(seen); }
  /// Through the descriptor, which outlasts a deletion. Nothing if that is closed.
  [[nodiscard]] std::optional<Sighting> look_again() const;

  /// Starts from the first byte. At the last, the source throws `Starved` until `end` is called.
  std::unique_ptr<ByteSource> from_start();
  void end() { ended_ = true; }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  /// Whether the bytes that were read last are still in their place.
  bool is_intact();
  /// The last bytes before `offset`, as they are now.
  std::string bytes_before(std::uint64_t offset);
  /// Those before `offset()`, as they were read.
  [[nodiscard]] const std::string& recent() const { return recent_; }

  void close();

 private:
  class Source;

  std::size_t read(std::span<char> into);
  std::size_t read_at(std::uint64_t offset, std::span<char> into);
  void open();

  Sighting seen_;
  std::stop_token stop_;
  int descriptor_ = -1;
  std::uint64_t offset_ = 0;
  std::string recent_;  // what comes just before `offset_`
  bool ended_ = false;
};

}  // namespace freshet::file
