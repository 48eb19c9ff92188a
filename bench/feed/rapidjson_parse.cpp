// The feed's yardstick: RapidJSON's streaming reader on a file, with a handler that only counts the
// arrays' elements. It checks no UTF-8, keeps nothing and sends nothing.

#include <algorithm>
#include <array>
#include <cstdio>
#include <print>

#include <rapidjson/filereadstream.h>
#include <rapidjson/reader.h>

namespace {

struct LongestArray : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, LongestArray> {
  bool EndArray(rapidjson::SizeType size) {
    elements = std::max(elements, size);
    return true;
  }

  rapidjson::SizeType elements = 0;
};

}  // namespace

int main(int argc, char** argv) {
  std::FILE* const file = argc == 2 ? std::fopen(argv[1], "rb") : nullptr;
  if (file == nullptr) {
    std::println(stderr, "usage: rapidjson_parse FILE");
    return 2;
  }
  std::array<char, std::size_t{64} << 10U> buffer{};
  rapidjson::FileReadStream stream{file, buffer.data(), buffer.size()};
  LongestArray handler;
  const bool parsed = !rapidjson::Reader{}.Parse(stream, handler).IsError();
  std::println("{}", handler.elements);
  return std::fclose(file) == 0 && parsed ? 0 : 1;
}
