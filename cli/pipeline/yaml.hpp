#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::cli {

/// A YAML value with its aliases and merge keys resolved. Every scalar is kept as text, so the
/// option that reads it decides its type.
struct YamlNode {
  enum class Kind : std::uint8_t { null, scalar, list, map };
  using Pointer = std::shared_ptr<const YamlNode>;

  struct Member {
    std::string key;
    std::size_t line = 0;
    Pointer value;
  };

  Kind kind = Kind::null;
  std::size_t line = 1;
  std::string text;
  bool quoted = false;
  std::vector<Pointer> elements;
  std::vector<Member> members;

  [[nodiscard]] const Member* find(std::string_view key) const;
};

inline constexpr std::size_t max_yaml_bytes = std::size_t{1} << 20U;

/// Reads one document. Throws `ConfigError`, starting with `name` and the line.
YamlNode::Pointer parse_yaml(const std::string& text, std::string_view name);

}  // namespace freshet::cli
