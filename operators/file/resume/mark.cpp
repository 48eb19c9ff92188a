#include <freshet/operators/file/resume/mark.hpp>

#include <format>
#include <spanstream>

namespace freshet::file {

std::string Mark::to_text() const {
  return std::format("{} {:x} {:x}", records, key.high, key.low);
}

std::optional<Mark> Mark::from_text(std::string_view text) {
  Mark mark;
  std::ispanstream words{text};
  words >> mark.records >> std::hex >> mark.key.high >> mark.key.low;
  return words ? std::optional{mark} : std::nullopt;
}

}  // namespace freshet::file
