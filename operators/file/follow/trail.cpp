#include <freshet/operators/file/follow/trail.hpp>

#include <charconv>
#include <format>
#include <iterator>
#include <spanstream>

namespace freshet::file {

std::string Trail::to_text() const {
  std::string text = std::format("{} {} {} {:d} {} {}", id.inode, id.born, mark.records,
                                 tail_is_document, stub.sent.records, stub.end);
  for (const RecordKey key : {seed, head, mark.key, tail, stub.sent.key, stub.last_bytes}) {
    std::format_to(std::back_inserter(text), " {:x} {:x}", key.high, key.low);
  }
  // A path is any bytes, but a checkpoint is UTF-8.
  text += ' ';
  for (const char c : first_path.native()) {
    if (c > ' ' && c <= '~' && c != '%') {
      text += c;
    } else {
      std::format_to(std::back_inserter(text), "%{:02x}", static_cast<unsigned char>(c));
    }
  }
  return std::format("{} {:x}", text, last_digest);
}

std::optional<Trail> Trail::from_text(std::string_view text) {
  Trail trail;
  std::ispanstream words{text};
  words >> trail.id.inode >> trail.id.born >> trail.mark.records >> trail.tail_is_document >>
      trail.stub.sent.records >> trail.stub.end;
  for (RecordKey* const key : {&trail.seed, &trail.head, &trail.mark.key, &trail.tail,
                               &trail.stub.sent.key, &trail.stub.last_bytes}) {
    words >> std::hex >> key->high >> key->low;
  }
  std::string path;
  if (!(words >> path)) return std::nullopt;
  words >> trail.last_digest;
  for (std::size_t at = 0; (at = path.find('%', at)) != std::string::npos; ++at) {
    const std::string_view digits = std::string_view{path}.substr(at + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
      return std::nullopt;
    }
    path.replace(at, 3, 1, static_cast<char>(byte));
  }
  trail.first_path = path;
  return trail;
}

}  // namespace freshet::file
