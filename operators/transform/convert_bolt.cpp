#include <freshet/operators/transform/convert_bolt.hpp>

#include <charconv>
#include <chrono>
#include <format>
#include <iterator>
#include <ranges>
#include <utility>

namespace freshet {
namespace {

namespace chrono = std::chrono;
using Type = JsonView::Type;

constexpr std::string_view epoch_second = "epoch_second";
constexpr std::string_view epoch_millis = "epoch_millis";

bool is_epoch(std::string_view format) { return format == epoch_second || format == epoch_millis; }

scalars::CellResult append_epoch(std::string& out, std::string_view number, std::string_view unit) {
  constexpr chrono::sys_days first{chrono::year{1000} / 1 / 1};
  constexpr chrono::sys_days end{chrono::year{10000} / 1 / 1};
  double count = 0;
  const auto [stop, error] = std::from_chars(number.begin(), number.end(), count);
  const chrono::sys_time<chrono::duration<double, std::milli>> time{
      chrono::duration<double, std::milli>{unit == epoch_second ? count * 1000 : count}};
  if (error != std::errc{} || stop != number.end() || !(time > first && time < end)) {
    return std::unexpected{std::format("is not a time in {}: check date_format", unit)};
  }
  std::format_to(std::back_inserter(out), R"("{:%FT%T}Z")",
                 chrono::round<chrono::milliseconds>(time));
  return {};
}

/// The readers name flags of `freshet load`, and here those are options.
std::string with_option_names(std::string advice) {
  for (auto at = advice.find(" --"); at != std::string::npos; at = advice.find(" --", at)) {
    advice.erase(at + 1, 2);
    if (advice.substr(at).starts_with(" date-format")) advice[advice.find('-', at)] = '_';
  }
  return advice;
}

}  // namespace

ConvertBolt::ConvertBolt(ConvertOptions options)
    : options_{std::move(options)},
      fields_{options_.types | std::views::transform(&TypedColumn::name) |
              std::ranges::to<std::vector>()},
      text_reader_{options_.types, options_.locale,
                   is_epoch(options_.date_format) ? "" : options_.date_format},
      number_reader_{options_.types, "", ""} {}

void ConvertBolt::transform(JsonView document) {
  splice_.start(document);
  fields_.find(document, [this](JsonView found, std::size_t position) {
    const auto& [name, type] = options_.types[position];
    for (transform::Leaves leaves{found}; const auto value = leaves.next();) {
      if (const auto done = append(splice_.replace(value->text()), *value, type); !done) {
        throw BadRecord{
            std::format("{:.60} in {:?} {}", value->text(), name, with_option_names(done.error()))};
      }
    }
  });
  pass(splice_.finish());
}

scalars::CellResult ConvertBolt::append(std::string& out, JsonView value, ColumnType type) {
  if (value.type() == Type::object) return std::unexpected{"is an object: name a field in it"};
  const bool is_text = value.type() == Type::string;
  if (value.is_null() || (is_text && type == ColumnType::text) ||
      (value.type() == Type::number && type == ColumnType::number)) {
    out += value.text();
    return {};
  }
  const std::string_view text = is_text ? json_text::trimmed(strings_.read(value)) : value.text();
  if (type == ColumnType::text) {
    json_text::append_quoted(out, text);
    return {};
  }
  if (type == ColumnType::date && is_epoch(options_.date_format) && !text.empty()) {
    return append_epoch(out, text, options_.date_format);
  }
  return (is_text || type == ColumnType::date ? text_reader_ : number_reader_)
      .append(out, text, type);
}

}  // namespace freshet
