#include <freshet/operators/transform/regex_bolt.hpp>

#include <format>
#include <ranges>
#include <utility>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet {

RegexBolt::RegexBolt(RegexOptions options)
    : TransformBolt{options.dropped},
      options_{std::move(options)},
      regex_{options_.pattern},
      groups_{regex_.named_groups()} {
  transform::require_path(options_.field);
  if (groups_.empty()) {
    throw ConfigError{R"(the pattern sets no field: name a group, as in (?<status>\d+))"};
  }
  if (options_.into.empty()) return;
  transform::require_path(options_.into);
  for (auto& group : groups_) group.name = std::format("{}.{}", options_.into, group.name);
}

std::vector<std::string> RegexBolt::targets() const {
  return groups_ | std::views::transform(&transform::Regex::Group::name) |
         std::ranges::to<std::vector>();
}

void RegexBolt::transform(JsonView document) {
  const JsonView field = document.find(options_.field).value_or(JsonView{});
  const bool is_text = field.type() == JsonView::Type::string;
  if (!is_text || !regex_.capture(strings_.read(field))) {
    if (options_.otherwise == RegexOptions::Otherwise::keep) return pass(document);
    if (options_.otherwise == RegexOptions::Otherwise::drop) return drop();
    throw BadRecord{is_text ? std::format("{:?} does not match the pattern", options_.field)
                            : std::format("the record has no text at {:?}", options_.field)};
  }
  editor_.start(document);
  for (const auto& group : groups_) {
    const auto text = regex_.captured(group);
    if (!text) continue;
    value_.clear();
    append_json(value_, *text);
    editor_.set(group.name, JsonView::trusted(value_));
  }
  pass(editor_.view());
}

}  // namespace freshet
