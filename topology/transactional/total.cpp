#include <freshet/topology/transactional/total.hpp>

#include <string_view>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet::transactional {
namespace {

bool spells_an_integer(std::string_view number) {
  return number.find_first_of(".eE") == std::string_view::npos;
}

}  // namespace

Total total_in(JsonView json) {
  if (json.is_null()) return {};
  if (json.type() != JsonView::Type::number) return Json{json};
  if (spells_an_integer(json.text())) return json.as_integer();
  return json.as_double();
}

void append_total(std::string& out, const Total& total) {
  const std::size_t start = out.size();
  append_json(out, value_of(total));
  if (std::holds_alternative<double>(total) &&
      spells_an_integer(std::string_view{out}.substr(start))) {
    out += ".0";
  }
}

Value value_of(const Total& total) {
  if (const auto* const integer = std::get_if<std::int64_t>(&total)) return *integer;
  if (const auto* const real = std::get_if<double>(&total)) return *real;
  if (const auto* const json = std::get_if<Json>(&total)) return *json;
  return {};
}

}  // namespace freshet::transactional
