#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::transform {

/// An RE2 pattern, which takes time in proportion to the text. For one thread at a time.
class Regex {
 public:
  struct Group {
    std::string name;
    std::size_t number;
  };

  /// Throws `ConfigError`.
  explicit Regex(std::string_view pattern);
  Regex(Regex&&) noexcept;
  Regex& operator=(Regex&&) noexcept;
  ~Regex();

  /// Whether it matches anywhere in `text`.
  [[nodiscard]] bool occurs_in(std::string_view text) const;
  /// As `occurs_in`, and notes the groups.
  bool capture(std::string_view text);

  [[nodiscard]] std::vector<Group> named_groups() const;
  /// Nothing if the group took no part in the last match.
  [[nodiscard]] std::optional<std::string_view> captured(const Group& group) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace freshet::transform
