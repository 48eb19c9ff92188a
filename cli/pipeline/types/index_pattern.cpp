#include <freshet/cli/pipeline/types/index_pattern.hpp>

#include <chrono>
#include <format>
#include <iterator>

#include <freshet/cli/indexing.hpp>
#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/scalars/instant.hpp>
#include <freshet/operators/scalars/readers.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::cli {
namespace {

void append_time(std::string& name, const std::string& format, std::chrono::sys_seconds time) {
  std::vformat_to(std::back_inserter(name), format, std::make_format_args(time));
}

std::chrono::sys_seconds time_at(JsonView document, const std::string& field) {
  const std::string text = text_of_field(document, field, "index");
  if (const auto time = scalars::read_instant(text)) {
    return std::chrono::floor<std::chrono::seconds>(*time);
  }
  throw BadRecord{std::format(
      "the index's name needs a time such as 2024-01-31T10:30:00Z or 1706697000 in {:?}, but finds "
      "{:.60?}",
      field, text)};
}

}  // namespace

IndexPattern::IndexPattern(std::string_view text) {
  std::string sample;
  for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
    const std::size_t close = text.find('}', open);
    const std::string_view inside = text.substr(open + 1, close - open - 1);
    const std::size_t colon = inside.find(':');
    Part& part = parts_.emplace_back(std::string{text.substr(0, open)},
                                     std::string{inside.substr(0, colon)});
    if (close == std::string_view::npos || part.field.empty() || inside.contains('{')) {
      throw ConfigError{"write a field as {name}, and a time as {name:%Y.%m.%d}"};
    }
    sample += part.before + "x";
    text.remove_prefix(close + 1);
    if (colon == std::string_view::npos) continue;
    part.time_format = std::format("{{{}}}", inside.substr(colon));
    try {
      if (!inside.contains('%')) throw std::format_error{"no part of a date"};
      append_time(sample, part.time_format, {});
    } catch (const std::format_error&) {
      throw ConfigError{"spell a date with %Y, %m, %d and %H, as in {time:%Y.%m.%d}"};
    }
  }
  end_ = text;
  if (const auto fault = elasticsearch::index_name_fault(sample + end_)) throw ConfigError{*fault};
}

void IndexPattern::name_of(JsonView document, std::string& name) const {
  name.clear();
  for (const Part& part : parts_) {
    name += part.before;
    if (part.time_format.empty()) {
      name += scalars::fold_case(text_of_field(document, part.field, "index"));
    } else {
      append_time(name, part.time_format, time_at(document, part.field));
    }
  }
  name += end_;
  if (name.starts_with('.') && !parts_.front().before.starts_with('.')) {
    throw BadRecord{"the record names an index that starts with a dot, as the server's own do"};
  }
}

}  // namespace freshet::cli
