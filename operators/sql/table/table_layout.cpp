#include <freshet/operators/sql/table/table_layout.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <utility>

namespace freshet::sql {
namespace {

// For each dialect: the columns of each unique key in order, by the key's name, and the columns
// whose values the database makes up. The primary key's name is empty, and a generated column's
// null.
constexpr auto catalogue_queries = std::to_array<std::string_view>({
    R"(select case when indisprimary then '' else indexrelid::text end, attname, n
       from pg_index cross join unnest(indkey) with ordinality parts(part, n)
       left join pg_attribute on attrelid = indrelid and attnum = part
       where indrelid = :quoted::regclass and indisunique and indimmediate and indpred is null
         and n <= indnkeyatts
       union all
       select null, attname, 0
       from pg_attribute left join pg_attrdef on adrelid = attrelid and adnum = attnum
       where attrelid = :quoted::regclass and (attgenerated <> '' or attidentity <> ''
         or pg_get_expr(adbin, adrelid) like 'nextval(%')
       order by 3)",
    R"(select if(index_name = 'PRIMARY', '', index_name), column_name, seq_in_index
       from information_schema.statistics
       where table_schema = coalesce(:schema, database()) and table_name = :name and non_unique = 0
       union all
       select null, column_name, 0 from information_schema.columns
       where table_schema = coalesce(:schema, database()) and table_name = :name
         and (generation_expression <> '' or extra like '%auto_increment%')
       order by 3)",
    R"(select '', name, pk from pragma_table_info(:name) where pk > 0
       union all
       select list.name, part.name, seqno
       from pragma_index_list(:name) list, pragma_index_info(list.name) part
       where `unique` and not partial and origin <> 'pk'
       union all
       select null, name, 0 from pragma_table_xinfo(:name) where hidden > 0
       order by 3)"});

struct Catalogue {
  std::map<std::string, std::vector<std::string>> keys;
  std::vector<std::string> generated;
};

Catalogue read_catalogue(Connection& connection, const Parameters& table) {
  Catalogue catalogue;
  const auto rows =
      connection.query(catalogue_queries.at(std::to_underlying(connection.dialect())), table);
  while (const auto row = rows->next()) {
    const Cell key = row->front();
    (key.is_null() ? catalogue.generated : catalogue.keys[std::string{key.text}])
        .emplace_back((*row)[1].text);
  }
  return catalogue;
}

}  // namespace

TableLayout::TableLayout(Connection& connection, const TableOptions& options)
    : key{options.key}, ignores_other_fields{!options.columns.empty()} {
  const std::size_t dot = options.table.find('.');
  const std::string name = options.table.substr(dot + 1);
  const Datum schema = dot == std::string::npos ? Datum{} : Datum::of(options.table.substr(0, dot));
  table = (schema.is_null() ? "" : connection.quote(schema.text) + '.') + connection.quote(name);
  columns = connection.describe("select * from " + table);
  find_columns(columns, key, "key");
  find_columns(columns, options.columns, "columns");

  Catalogue catalogue = read_catalogue(connection, Parameters{}
                                                       .set("quoted", Datum::of(table))
                                                       .set("schema", schema)
                                                       .set("name", Datum::of(name)));
  has_other_keys = catalogue.keys.size() > 1;
  const std::vector<std::string>& primary = catalogue.keys[""];
  if (key.empty()) key = primary;
  const auto is_the_key = [this](const auto& entry) {
    return std::ranges::is_permutation(entry.second, key);
  };
  if (key.empty() || std::ranges::none_of(catalogue.keys, is_the_key)) {
    throw ConfigError{std::format(
        "the table {} has no {}, so its rows would be doubled: add one, or name a unique key in "
        "`key`",
        table,
        key.empty() ? "primary key" : std::format("unique key on {}", connection.quote(key)))};
  }

  std::erase_if(columns, [&](const Column& column) {
    return ignores_other_fields && !std::ranges::contains(options.columns, column.name) &&
           !std::ranges::contains(key, column.name);
  });
  for (const Column& column : columns) {
    const auto is_in = [&](const auto& names) { return std::ranges::contains(names, column.name); };
    if (!is_in(key) && !is_in(primary) && !is_in(catalogue.generated))
      replaced.push_back(column.name);
  }
}

void TableOptions::check(Connection& connection) const {
  [[maybe_unused]] const TableLayout layout{connection, *this};
}

}  // namespace freshet::sql
