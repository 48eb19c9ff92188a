#include <freshet/operators/sql/database/spelling.hpp>

#include <freshet/topology/json/json_checker.hpp>

namespace freshet::sql {

Cell time_cell(Type type, std::string_view text, std::string& room) {
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos || !is_digit(text.back())) return {type, text};
  if (text.ends_with("+00")) text.remove_suffix(3);
  room = text.contains('.') ? without_last_zeros(text) : text;
  room[space] = 'T';
  if (type == Type::instant) room += utc_suffix;
  return {type, room};
}

Cell json_cell(std::string_view text, JsonChecker& checker, std::string& room) {
  const auto checked = checker.check(text);
  if (!checked) return {Type::text, text};
  if (checked->json.text().data() == text.data()) return {Type::json, checked->json.text()};
  room = checked->json.text();
  return {Type::json, room};
}

}  // namespace freshet::sql
