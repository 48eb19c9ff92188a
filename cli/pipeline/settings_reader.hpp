#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <freshet/cli/options.hpp>
#include <freshet/cli/pipeline/yaml.hpp>

namespace freshet::cli {

/// Gives the maps of one file to their options. Every mistake is a `ConfigError` with its line.
class SettingsReader {
 public:
  /// Relative paths start at `folder`.
  SettingsReader(std::string file, std::filesystem::path folder)
      : file_{std::move(file)}, folder_{std::move(folder)} {}

  /// `block.key` names the map in messages. The keys in `others` are the caller's to read.
  void read(const YamlNode::Member& block, const Options& options,
            std::vector<std::string> others = {});

  /// Reads a source that is the value of an option.
  std::function<std::shared_ptr<const Source>(SettingsReader&, const YamlNode::Member&)>
      read_source;

  /// "orders.yaml:7"
  [[nodiscard]] std::string place(std::size_t line) const;
  [[noreturn]] void fail(std::size_t line, std::string_view problem) const;
  /// Calls `action`, and puts the line and `subject` before any `ConfigError` from it.
  void at(std::size_t line, std::string_view subject, const std::function<void()>& action) const;
  void require_map(const YamlNode::Member& block) const;

  /// Operators call options by their flags. This puts the keys in their place.
  [[nodiscard]] std::string reword(std::string_view message) const;

  /// A hash of what variables have supplied so far.
  [[nodiscard]] std::uint64_t variables_hash() const { return variables_hash_; }

 private:
  void read_member(const YamlNode::Member& member, const Option& option);
  [[nodiscard]] std::string text_of(const YamlNode& node, const Option& option);
  void read_blocks(const YamlNode::Member& member, const Option& option);
  [[nodiscard]] Json json_of(const YamlNode& node);
  [[nodiscard]] std::string expanded(const YamlNode& scalar);

  std::string file_;
  std::filesystem::path folder_;
  std::map<std::string, std::string, std::less<>> keys_by_flag_;
  std::uint64_t variables_hash_ = 0;
};

}  // namespace freshet::cli
