#include <freshet/cli/options.hpp>

#include <algorithm>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/units.hpp>

namespace freshet::cli {
Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::with_flag(std::string spelling) {
  flag = std::move(spelling);
  return *this;
}

Option& Option::as_pairs(char between) {
  shape = Shape::pairs;
  separator = between;
  return *this;
}

bool parse_boolean(std::string_view text) { return freshet::parse_boolean(text); }

std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most) {
  return freshet::parse_count(text, least, most);
}

std::size_t parse_size(std::string_view text) { return freshet::parse_size(text); }

std::chrono::milliseconds parse_duration(std::string_view text) {
  return freshet::parse_duration(text);
}

Option& Options::parsed(std::string key, std::string placeholder,
                        std::function<void(const std::string&)> read, std::string help,
                        Option::Kind kind) {
  std::string flag = "--" + key;
  std::ranges::replace(flag, '_', '-');
  return options_.emplace_back(Option{.key = std::move(key),
                                      .flag = std::move(flag),
                                      .placeholder = std::move(placeholder),
                                      .help = std::move(help),
                                      .heading = heading_,
                                      .kind = kind,
                                      .read = std::move(read)});
}

Option& Options::boolean(std::string key, bool& target, std::string help) {
  return bind(std::move(key), {}, target, std::move(help), Option::Kind::boolean, parse_boolean);
}

Option& Options::json(std::string key, Json& target, std::string help) {
  return bind(std::move(key), {}, target, std::move(help), Option::Kind::json, Json::parse)
      .without_flag();
}

Option& Options::block(std::string key, std::function<void(Options&)> declare, std::string help) {
  Option& option = parsed(std::move(key), {}, {}, std::move(help), Option::Kind::block);
  option.declare_block = std::move(declare);
  return option.without_flag();
}

Option& Options::blocks(std::string key, std::function<void(Options&)> declare, std::string help) {
  Option& option = block(std::move(key), std::move(declare), std::move(help));
  option.shape = Option::Shape::list;
  return option;
}

Option& Options::source(std::string key, std::shared_ptr<const Source>& target, std::string help) {
  Option& option = parsed(std::move(key), {}, {}, std::move(help), Option::Kind::source);
  option.source = &target;
  return option.without_flag();
}

}  // namespace freshet::cli
