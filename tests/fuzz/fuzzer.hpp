#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/json/json.hpp>
#include <freshet/topology/log.hpp>

/// What the fuzzers share. Each is a program of one unit, which defines `test`.
namespace freshet::fuzz {

/// Any exception that it lets out is a finding.
void test(std::string_view input);

inline void require(bool holds, const char* property,
                    std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::ignore = std::fprintf(stderr, "%s:%u: it is not true that %s\n",  // NOLINT(*-std-print)
                             place.file_name(), place.line(), property);
  std::abort();
}

/// Takes the first byte of `input` as a number below `count`. Seeds spell it as a digit.
inline std::size_t choose(std::string_view& input, std::size_t count) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front() - '0');
  input.remove_prefix(1);
  return choice % count;
}

/// `input` in short pieces, which are the same in every run.
inline std::vector<std::string> cut(std::string_view input) {
  std::minstd_rand random{input.size() + 1};
  std::vector<std::string> pieces;
  while (!input.empty()) {
    const std::size_t longest = random() % 4 == 0 ? 100 : 4;
    input.remove_prefix(pieces.emplace_back(input.substr(0, 1 + (random() % longest))).size());
  }
  return pieces;
}

/// What `JsonView` promises, and later steps do not check again.
inline bool is_trustworthy(std::string_view json) {
  const auto parsed = Json::try_parse(json);
  return parsed && parsed->text() == json;
}

}  // namespace freshet::fuzz

// NOLINTNEXTLINE(*-identifier-naming,*-definitions-in-headers): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  freshet::log::set_level(freshet::log::Level::off);
  freshet::fuzz::test({reinterpret_cast<const char*>(data), size});
  return 0;
}
