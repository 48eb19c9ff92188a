#include <freshet/operators/sql/row.hpp>

#include <algorithm>
#include <format>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/tuple.hpp>

namespace freshet::sql {

std::size_t find_column(const Columns& columns, std::string_view name, std::string_view role) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  if (found != columns.end()) return static_cast<std::size_t>(found - columns.begin());
  Fields names;
  for (const Column& column : columns) names.push_back(column.name);
  throw ConfigError{
      std::format("{} names {:?}, but the columns are {}", role, name, names.to_string())};
}

std::vector<std::size_t> find_columns(const Columns& columns, std::span<const std::string> names,
                                      std::string_view role) {
  std::vector<std::size_t> positions;
  for (const std::string& name : names) positions.push_back(find_column(columns, name, role));
  return positions;
}

RowWriter::RowWriter(const Columns& columns, bool decimals_as_text,
                     std::span<const std::size_t> omitted)
    : decimals_as_text_{decimals_as_text} {
  for (std::size_t position = 0; position < columns.size(); ++position) {
    if (std::ranges::contains(omitted, position)) continue;
    const std::string& name = columns[position].name;
    if (std::ranges::contains(members_, name, &Member::name)) {
      throw ConfigError{
          std::format("the query gives two columns named {:?}: rename one with `as`", name)};
    }
    std::string prefix = members_.empty() ? "" : ",";
    append_json(prefix, Cell{Type::text, name});
    members_.push_back({position, name, prefix + ':'});
  }
}

void RowWriter::append(std::string& out, Row row) const {
  const std::size_t start = out.size();
  out += '{';
  for (const Member& member : members_) {
    out += member.prefix;
    try {
      append_value(out, row[member.position]);
    } catch (const BadRecord& fault) {
      out.resize(start);
      throw BadRecord{std::format("column {:?}: {}", member.name, fault.what())};
    }
  }
  out += '}';
}

void RowWriter::append_value(std::string& out, Cell cell) const {
  if (decimals_as_text_ && cell.type == Type::decimal) cell.type = Type::text;
  append_json(out, cell);
}

}  // namespace freshet::sql
