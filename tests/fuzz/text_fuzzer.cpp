// Gzip and encodings give the same text however the bytes arrive, and gzip gives back what it got.

#include <array>

#include <zlib.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

#include "fuzzer.hpp"
#include "pieces.hpp"

namespace freshet::fuzz {
namespace {

struct Text {
  std::string bytes;
  bool stopped = false;

  friend bool operator==(const Text&, const Text&) = default;
};

Text read(std::vector<std::string> pieces, const std::string& encoding) {
  Text text;
  try {
    file::Window window = file::open_text(source_of(std::move(pieces)), encoding);
    do {
      text.bytes += window.unread();
      window.consume(window.unread().size());
    } while (window.refill());
  } catch (const FatalError&) {
    text.stopped = true;
  }
  return text;
}

std::string gzip_member(std::string_view bytes) {
  z_stream stream{};
  require(deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK,
          "zlib starts");
  std::string member((2 * bytes.size()) + 64, '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(member.data());
  stream.avail_out = static_cast<uInt>(member.size());
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "the member fits");
  member.resize(stream.total_out);
  deflateEnd(&stream);
  return member;
}

}  // namespace

void test(std::string_view input) {
  constexpr std::array encodings{"",         "windows-1252", "utf-16le",
                                 "utf-32be", "shift_jis",    "iso-2022-jp"};
  const std::string encoding = encodings.at(choose(input, encodings.size()));

  // So that a pipe is not held up, the look for UTF-16 waits for nothing after a line break.
  const std::string_view start = input.substr(0, 4);
  if (encoding.empty() && start.contains('\n') && start.contains('\0')) return;

  const Text whole = read({std::string{input}}, encoding);
  require(read(cut(input), encoding) == whole, "pieces give the same text");
  if (input.starts_with("\x1f\x8b")) return;
  // A byte-order mark says that it is UTF-8 already, which each record is then checked for.
  const bool is_decoded = !encoding.empty() && !input.starts_with("\xef\xbb\xbf");
  require(!is_decoded || is_utf8(whole.bytes), "decoded text is UTF-8");

  const std::size_t half = input.size() / 2;
  const std::string packed = gzip_member(input.substr(0, half)) + gzip_member(input.substr(half));
  require(read(cut(packed), encoding) == whole, "two gzip members give the same text");
  require(read({packed.substr(0, packed.size() - 1)}, encoding).stopped, "a cut is noticed");
}

}  // namespace freshet::fuzz
