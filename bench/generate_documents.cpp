// Writes NDJSON access-log records of exactly 262 bytes, plus a newline, each with a distinct `id`.
// Given IDS, it draws each id from that many by Zipf's law (s = 1), and only `time` is distinct.
// The same seed gives the same bytes.

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <format>
#include <iterator>
#include <print>
#include <random>
#include <string>

namespace {

constexpr std::size_t document_bytes = 262;

constexpr std::array levels{"debug", "info", "warn", "error"};
constexpr std::array words{"request", "served", "from",    "cache", "after", "retry",
                           "user",    "order",  "payment", "slow",  "query", "upstream"};

void write_document(std::string& line, std::uint64_t number, std::uint64_t id,
                    std::mt19937_64& random) {
  std::array<std::uint64_t, 6> draws{};
  for (auto& draw : draws) draw = random();
  line.clear();
  std::format_to(std::back_inserter(line),
                 R"({{"id":"doc-{:010}","time":{},"level":"{}","host":"web-{:02}","bytes":{},)"
                 R"("seconds":0.{:03},"cached":{},"user":{{"id":{},"tags":["web","eu"]}},)"
                 R"("message":")",
                 id, 1'700'000'000'000 + number * 7, levels[draws[0] % levels.size()],
                 draws[1] % 40, draws[2] % 100'000, draws[3] % 1000, draws[4] % 2 == 0,
                 draws[5] % 1'000'000);
  while (line.size() < document_bytes) line.append(words[random() % words.size()]).append(" ");
  line.resize(document_bytes - 2);
  line += "\"}\n";
}

bool parse(std::string_view text, std::uint64_t& number) {
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && rest == text.end();
}

}  // namespace

int main(int argc, char** argv) {
  std::uint64_t count = 0;
  std::uint64_t seed = 0;
  std::uint64_t ids = 0;
  if (argc < 3 || argc > 4 || !parse(argv[1], count) || !parse(argv[2], seed) ||
      (argc == 4 && !parse(argv[3], ids))) {
    std::println(stderr, "usage: generate_documents COUNT SEED [IDS] > FILE");
    return 2;
  }
  std::mt19937_64 random(seed);
  // The weights are taken at the middle of each step, so at 1, 2, 3 and so on.
  std::discrete_distribution<std::uint64_t> zipf(ids, 0.5, static_cast<double>(ids) + 0.5,
                                                 [](double rank) { return 1 / rank; });
  std::string line;
  for (std::uint64_t number = 0; number < count; ++number) {
    write_document(line, number, ids == 0 ? number : zipf(random), random);
    if (std::fputs(line.c_str(), stdout) == EOF) break;
  }
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return 0;
  std::perror("generate_documents");
  return 1;
}
