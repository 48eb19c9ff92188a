#include <freshet/operators/transform/regex.hpp>

#include <format>

#include <re2/re2.h>

#include <freshet/topology/errors.hpp>

namespace freshet::transform {
namespace {

/// This RE2 knows a named group only as `(?P<name>`, and most people write `(?<name>`.
std::string with_python_groups(std::string_view pattern) {
  static const RE2 token{
      R"((?s)(\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?<\w|.))"};
  std::string result;
  re2::StringPiece rest{pattern};
  for (std::string part; RE2::Consume(&rest, token, &part); result += part) {
    if (part.starts_with("(?<")) part.insert(2, "P");
  }
  return result.append(rest.begin(), rest.end());
}

}  // namespace

struct Regex::Compiled {
  explicit Compiled(const std::string& pattern) : re{pattern, RE2::Quiet} {}

  RE2 re;
  std::vector<re2::StringPiece> groups;
};

Regex::Regex(std::string_view pattern)
    : compiled_{std::make_unique<Compiled>(with_python_groups(pattern))} {
  const RE2& re = compiled_->re;
  if (!re.ok()) {
    throw ConfigError{std::format(
        "the pattern is not one of RE2, which has no look-around or back-references: {:.200}",
        re.error())};
  }
  compiled_->groups.resize(static_cast<std::size_t>(re.NumberOfCapturingGroups()) + 1);
}

Regex::Regex(Regex&&) noexcept = default;
Regex& Regex::operator=(Regex&&) noexcept = default;
Regex::~Regex() = default;

bool Regex::occurs_in(std::string_view text) const {
  return RE2::PartialMatch(text, compiled_->re);
}

bool Regex::capture(std::string_view text) {
  auto& [re, groups] = *compiled_;
  return re.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(),
                  static_cast<int>(groups.size()));
}

std::vector<Regex::Group> Regex::named_groups() const {
  std::vector<Group> groups;
  for (const auto& [number, name] : compiled_->re.CapturingGroupNames()) {
    groups.push_back({.name = name, .number = static_cast<std::size_t>(number)});
  }
  return groups;
}

std::optional<std::string_view> Regex::captured(const Group& group) const {
  const re2::StringPiece text = compiled_->groups[group.number];
  if (text.data() == nullptr) return std::nullopt;
  return std::string_view{text.data(), text.size()};
}

}  // namespace freshet::transform
