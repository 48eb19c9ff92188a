#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <freshet/topology/json/json.hpp>

namespace freshet::cli {

class Options;
class Source;

/// One setting, described once for the command line and for pipeline files.
struct Option {
  enum class Kind : std::uint8_t {
    text,
    path,
    boolean,
    count,
    size,
    duration,
    json,
    block,
    source
  };
  enum class Shape : std::uint8_t {
    one,
    list,   ///< `read` gets each value in turn.
    pairs,  ///< `read` gets each name, then `separator`, then its value.
  };

  std::string key;
  /// By default the key with dashes. Empty if only files have it; `--no-...` sets it to false.
  std::string flag;
  std::string placeholder;
  std::string help;
  std::string heading;
  Kind kind = Kind::text;
  Shape shape = Shape::one;
  char separator = ':';
  bool is_required = false;
  /// `${...}` in its value is no variable, as in a script or a pattern.
  bool verbatim = false;
  /// Stores a value, which is never empty. Throws `ConfigError` for a wrong one.
  std::function<void(const std::string&)> read;
  /// In place of `read` for a block: called for each map that is given, to bind that map's keys.
  std::function<void(Options&)> declare_block;
  /// In place of `read` for a source.
  std::shared_ptr<const Source>* source = nullptr;
  /// What a flag stands for that is given without `=VALUE`. Empty if it needs a value.
  std::string implied;

  /// A pipeline file must have it.
  Option& required();
  Option& with_flag(std::string spelling);
  Option& without_flag() { return with_flag({}); }
  Option& as_pairs(char between);
};

// These throw `ConfigError`, without quoting the text: it may be a secret in the wrong place.

/// true, yes or on, and false, no or off, in any case.
bool parse_boolean(std::string_view text);
std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most);
/// Bytes, or a number with a unit such as KB or MiB, which are all powers of 1024. At most 1 GiB.
std::size_t parse_size(std::string_view text);
/// A number with ms, s, m, h or d, or 0. At most 30 days.
std::chrono::milliseconds parse_duration(std::string_view text);

/// Collects options, each bound to a variable that must outlive the reading. A variable may be a
/// `std::optional`, or a `std::vector`, which makes its option a list.
///
///     options.text("into", "FIELD", into_, "Where the result goes").required();
class Options {
 public:
  /// Groups the options that follow, in `--help`.
  void heading(std::string text) { heading_ = std::move(text); }

  Option& parsed(std::string key, std::string placeholder,
                 std::function<void(const std::string&)> read, std::string help,
                 Option::Kind kind = Option::Kind::text);

  Option& text(std::string key, std::string placeholder, auto& target, std::string help) {
    return bind(std::move(key), std::move(placeholder), target, std::move(help), Option::Kind::text,
                std::identity{});
  }
  /// In a pipeline file, a relative one starts at that file's folder.
  Option& path(std::string key, auto& target, std::string help) {
    return bind(std::move(key), "FILE", target, std::move(help), Option::Kind::path,
                std::identity{});
  }
  Option& boolean(std::string key, bool& target, std::string help);
  Option& count(std::string key, auto& target, std::size_t least, std::size_t most,
                std::string help) {
    return bind(std::move(key), "N", target, std::move(help), Option::Kind::count,
                [=](std::string_view text) { return parse_count(text, least, most); });
  }
  Option& size(std::string key, auto& target, std::string help) {
    return bind(std::move(key), "SIZE", target, std::move(help), Option::Kind::size, parse_size);
  }
  Option& duration(std::string key, auto& target, std::string help) {
    return bind(std::move(key), "TIME", target, std::move(help), Option::Kind::duration,
                parse_duration);
  }

  // Only pipeline files have these.

  /// Any value. What is not in quotes and looks like a number, a boolean or null is one.
  Option& json(std::string key, Json& target, std::string help);
  /// A map with keys of its own.
  Option& block(std::string key, std::function<void(Options&)> declare, std::string help);
  /// A list of such maps.
  Option& blocks(std::string key, std::function<void(Options&)> declare, std::string help);
  /// A source of any type.
  Option& source(std::string key, std::shared_ptr<const Source>& target, std::string help);

  [[nodiscard]] const std::deque<Option>& all() const { return options_; }

 private:
  template <class Target>
  Option& bind(std::string key, std::string placeholder, Target& target, std::string help,
               Option::Kind kind, auto parse) {
    constexpr bool is_list = requires { target.emplace_back(); };
    const auto read = [&target, parse](const std::string& text) {
      if constexpr (is_list) {
        target.emplace_back(parse(text));
      } else {
        target = parse(text);
      }
    };
    Option& option = parsed(std::move(key), std::move(placeholder), read, std::move(help), kind);
    if (is_list) option.shape = Option::Shape::list;
    return option;
  }

  std::string heading_ = "Options";
  std::deque<Option> options_;
};

}  // namespace freshet::cli
