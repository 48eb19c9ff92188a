#include <array>
#include <utility>

#include <unicode/ucnv.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {
namespace {

constexpr std::size_t signature_size = 4;

/// A line break ends the wait, so that a short first record on an open pipe is not held up.
std::string_view signature(Window& window) {
  while (window.unread().size() < signature_size && !window.unread().contains('\n') &&
         window.refill()) {
  }
  return window.unread().substr(0, signature_size);
}

void refuse_binary(std::string_view start) {
  constexpr std::string_view packed =
      "only gzip is unpacked: pipe it through its own program to `freshet load -`";
  constexpr auto kinds = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PK\x03\x04", "it is a workbook or a zip archive: save it as CSV UTF-8, or unpack it"},
      {"\xd0\xcf\x11\xe0", "it is a workbook: save it as CSV UTF-8"},
      {"\x28\xb5\x2f\xfd", packed},  // zstd
      {"\xfd"
       "7zX",
       packed},  // xz
      {"BZh9", packed},
  });
  for (const auto& [magic, advice] : kinds) {
    if (start == magic) throw ConfigError{std::string{advice}};
  }
}

}  // namespace

Window open_text(std::unique_ptr<ByteSource> bytes, const std::string& encoding) {
  Window window{std::move(bytes)};
  if (signature(window).starts_with("\x1f\x8b")) window = Window{gunzip(std::move(window))};

  const std::string_view start = signature(window);
  refuse_binary(start);
  std::int32_t mark_size = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* const marked = ucnv_detectUnicodeSignature(
      start.begin(), static_cast<std::int32_t>(start.size()), &mark_size, &status);
  // ICU also knows signatures of encodings that nobody uses, and which plain text can start with.
  const bool has_mark = marked != nullptr && std::string_view{marked}.starts_with("UTF-") &&
                        std::string_view{marked} != "UTF-7";
  if (has_mark) window.consume(static_cast<std::size_t>(mark_size));

  const std::string actual = has_mark ? marked : encoding;
  if (differs_from_utf8(actual)) return Window{decode(std::move(window), actual)};
  if (start.contains('\0')) {
    throw ConfigError{"it is not UTF-8 text: if it is UTF-16, say --encoding utf-16le or utf-16be"};
  }
  return window;
}

}  // namespace freshet::file
