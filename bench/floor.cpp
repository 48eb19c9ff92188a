// The least that any loader must do, as a yardstick for `freshet load`: one thread reads NDJSON,
// validates each line with simdjson, picks its id and posts 1 MB bulks. It has no acknowledgements
// or retries, and does not parse replies. Ids must be strings that need no escaping.

#include <cstdio>
#include <cstring>
#include <print>
#include <vector>

#include <fcntl.h>
#include <simdjson.h>

#include <freshet/tests/support/http.hpp>

namespace {

using freshet::testing::checked;

constexpr std::size_t bulk_bytes = 1'000'000;
constexpr std::size_t block_bytes = 128UZ * 1024;  // Stays in cache; also the longest line.

class Loader {
 public:
  explicit Loader(std::string_view url) : connection_(url) {}

  // `line` must be followed by its newline and simdjson's padding.
  void add(std::string_view line) {
    const std::string_view id = parser_.parse(line.data(), line.size(), false)["id"];
    bulk_.body.append(R"({"index":{"_id":")").append(id).append("\"}}\n");
    bulk_.body.append(line.data(), line.size() + 1);
    ++documents_;
    if (bulk_.body.size() >= bulk_bytes) flush();
  }

  void flush() {
    if (bulk_.body.empty()) return;
    if (connection_.call(bulk_).status != 200) throw std::runtime_error("a bulk was refused");
    bulk_.body.clear();
  }

  [[nodiscard]] std::size_t documents() const { return documents_; }

 private:
  simdjson::dom::parser parser_;
  freshet::testing::HttpConnection connection_;
  freshet::testing::HttpRequest bulk_{
      .method = "POST",
      .target = "/bench/_bulk?filter_path=errors,items.*.status,items.*.error",
      .headers = {{"Content-Type", "application/x-ndjson"}}};
  std::size_t documents_ = 0;
};

std::size_t load(const char* path, std::string_view url) {
  const freshet::testing::Descriptor file{checked(::open(path, O_RDONLY), path)};
  Loader loader(url);
  std::vector<char> block(block_bytes + simdjson::SIMDJSON_PADDING);
  std::size_t kept = 0;
  while (const auto got = checked(::read(file.get(), &block[kept], block_bytes - kept), path)) {
    std::string_view text(block.data(), kept + static_cast<std::size_t>(got));
    for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
      loader.add(text.substr(0, end));
      text.remove_prefix(end + 1);
    }
    kept = text.size();
    std::memmove(block.data(), text.data(), kept);
  }
  if (kept != 0) throw std::runtime_error("a line is too long, or the last has no newline");
  loader.flush();
  return loader.documents();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::println(stderr, "usage: floor FILE http://127.0.0.1:PORT");
    return 2;
  }
  try {
    std::println(R"({{"indexed":{}}})", load(argv[1], argv[2]));
  } catch (const std::exception& error) {
    std::println(stderr, "floor: {}", error.what());
    return 1;
  }
}
