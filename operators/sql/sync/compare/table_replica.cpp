#include <freshet/operators/sql/sync/table_replica.hpp>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <freshet/operators/sql/sync/compare/patience.hpp>
#include <freshet/operators/sql/sync/compare/same_json.hpp>
#include <freshet/operators/sql/sync/read/row_reader.hpp>
#include <freshet/operators/sql/table/table_layout.hpp>

namespace freshet::sql {
namespace {

using namespace syncing;

constexpr std::size_t ids_per_page = 5000;

/// Whether `stored` is what comes back once `value` is written to a column of that type.
bool column_holds(Type type, JsonView stored, JsonView value) {
  if (same_json(stored, value)) return true;
  const std::optional<Datum> written = Datum::from_json(type, value);
  if (!written) return false;
  if (written->type == Type::boolean && stored.type() == JsonView::Type::number) {
    return stored.text() == (written->text == "true" ? "1" : "0");
  }
  if (stored.type() == JsonView::Type::string) return stored.as_text() == written->display();
  std::string json;
  append_json(json, written->cell());
  return same_json(stored, JsonView::trusted(json));
}

SourceQuery rows_of(Connection& connection, const TableOptions& table,
                    const std::vector<std::string>& source_key) {
  const TableLayout layout{connection, table};
  std::vector<std::string> names;
  for (const Column& column : layout.columns) names.push_back(column.name);
  const auto is_column = [&](const std::string& name) {
    return std::ranges::contains(names, name);
  };
  if (std::ranges::all_of(source_key, is_column) &&
      !std::ranges::is_permutation(source_key, layout.key)) {
    throw ConfigError{
        "the table's key is not the source's, so a delete could hit another row: name the source's "
        "key in the sink's key"};
  }
  return {.query = "select " + connection.quote(names) + " from " + layout.table,
          .key = std::ranges::all_of(source_key, is_column) ? source_key : layout.key};
}

class TableReplica final : public Replica {
 public:
  TableReplica(const DatabaseConfig& database, const TableOptions& table,
               const std::vector<std::string>& source_key, std::stop_token stop)
      : session_{database, Access::read, std::move(stop), log_wait},
        reader_{session_, made_with(session_,
                                    [&](Connection& connection) {
                                      return rows_of(connection, table, source_key);
                                    })},
        has_other_fields_{!table.columns.empty()} {}

  bool is_empty() override {
    Scan scan;
    return reader_.page(scan, {}, 1).size() == 0;
  }

  std::vector<std::optional<Json>> get(std::span<const std::string> ids) override {
    std::unordered_map<std::string, Json> rows;
    for (std::vector<std::string> left{ids.begin(), ids.end()}; !left.empty();) {
      const Batch batch = reader_.fetch(left);
      for (std::size_t at = 0; at < batch.size(); ++at) {
        if (batch.kind(at) == Batch::Kind::removal) continue;
        const bool fit = batch.kind(at) == Batch::Kind::document;
        rows.emplace(batch.id(at), fit ? Json{JsonView::trusted(batch[at].text)} : Json{});
      }
    }
    std::vector<std::optional<Json>> documents;
    for (const std::string& id : ids) {
      const auto row = rows.find(id);
      documents.push_back(row == rows.end() ? std::nullopt : std::optional{row->second});
    }
    return documents;
  }

  [[nodiscard]] bool holds(JsonView stored, JsonView document,
                           std::span<const std::string> ignored) const override {
    const Columns& columns = reader_.query().columns();
    return std::ranges::all_of(document.members(), [&](const auto& field) {
      if (std::ranges::contains(ignored, field.first)) return true;
      const auto column = std::ranges::find(columns, field.first, &Column::name);
      if (column == columns.end()) return has_other_fields_;
      const std::optional<JsonView> value = stored.find(field.first);
      return value && column_holds(column->type, *value, field.second);
    });
  }

  bool list(IdList& ids) override {
    const Batch page = reader_.page(listing_, {}, ids_per_page);
    for (std::size_t at = 0; at < page.size(); ++at) ids.add(page.id(at));
    if (!listing_.finished) return true;
    listing_ = {};
    return false;
  }

  /// Writes to a table are in order, so none overtakes a delete.
  std::optional<std::chrono::milliseconds> keep_deletes(std::chrono::milliseconds wanted,
                                                        const std::string& /*other*/) override {
    return wanted;
  }

 private:
  Session session_;
  RowReader reader_;
  bool has_other_fields_;
  Scan listing_;
};

}  // namespace

ReplicaFactory table_replica(DatabaseConfig database, TableOptions table,
                             std::vector<std::string> source_key) {
  return [database = std::move(database), table = std::move(table),
          key = std::move(source_key)](std::stop_token stop) {
    return std::make_unique<TableReplica>(database, table, key, std::move(stop));
  };
}

}  // namespace freshet::sql
