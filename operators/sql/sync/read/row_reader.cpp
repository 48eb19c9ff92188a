#include <freshet/operators/sql/sync/read/row_reader.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <ranges>
#include <unordered_set>
#include <utility>

#include <freshet/operators/sql/sync/read/ids.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::sql::syncing {
namespace {

using Kind = Batch::Kind;

constexpr std::size_t wanted_bytes = std::size_t{2} << 20U;
/// Rows past this are read again for the next batch.
constexpr std::size_t most_bytes = 4 * wanted_bytes;
constexpr std::size_t most_rows = 20'000;
constexpr std::size_t most_ids = 1000;

std::string text_of(Row row) {
  std::string text;
  for (const Cell& cell : row) text.append(&cell == row.data() ? "" : " | ").append(cell.text);
  return text;
}

}  // namespace

bool marks_deleted(Cell flag) {
  if (flag.is_null()) return false;
  if (flag.type == Type::bytes) return flag.text.find_first_not_of('\0') != std::string_view::npos;
  if (flag.text.starts_with("0000-00-00")) return false;
  if (flag.text.find_first_not_of("0. ") == std::string_view::npos) return false;
  constexpr auto words = std::to_array<std::string_view>({"false", "f", "no", "n"});
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  return std::ranges::none_of(
      words, [&](std::string_view word) { return std::ranges::equal(flag.text, word, {}, lower); });
}

/// Puts the rows of one result into a batch. A table may gain columns between two results.
class RowReader::Writer {
 public:
  Writer(const RowReader& reader, const Columns& columns)
      : json_{columns, reader.session_.config().decimals_as_text},
        key_{find_columns(columns, reader.query_.key(), "key")} {
    if (reader.deleted_column_.empty()) return;
    deleted_ = find_column(columns, reader.deleted_column_, "deleted_column");
  }

  [[nodiscard]] std::span<const std::size_t> key() const { return key_; }

  void add(Batch& batch, std::string_view id, Row row) const {
    try {
      json_.append(batch.texts, row);
      batch.ids += id;
      batch.close(deleted_ && marks_deleted(row[*deleted_]) ? Kind::removal : Kind::document);
    } catch (const BadRecord& fault) {
      batch.add_unfit(id, fault.what(), text_of(row));
    }
  }

 private:
  RowWriter json_;
  std::vector<std::size_t> key_;
  std::optional<std::size_t> deleted_;
};

RowReader::RowReader(Session& session, const SourceQuery& source)
    : session_{session},
      deleted_column_{source.deleted_column},
      query_{made_with(session, [&](Connection& connection) {
        return KeyedQuery{connection, source.query, source.key, "key"};
      })} {
  std::ignore = Writer{*this, query_.columns()};
}

std::size_t RowReader::fetch_size() const { return std::min(fitting_rows_, most_ids); }

Version RowReader::new_version(Connection& connection) {
  const Clock::time_point now = Clock::now();
  last_clock_ = std::max(connection.clock(), last_clock_ + 1);
  return {.clock = last_clock_, .taken = now};
}

void RowReader::note_sizes(const Batch& batch) {
  if (batch.texts.empty()) return;
  const std::size_t fitting = batch.size() * wanted_bytes / batch.texts.size();
  fitting_rows_ = std::clamp(fitting, 1UZ, std::min(most_rows, 8 * fitting_rows_));
}

Batch RowReader::page(Scan& scan, Clock::duration version_age, std::size_t most) {
  const std::size_t limit = std::min(fitting_rows_, most);
  Key last;
  bool goes_on = false;
  Batch page = made_with(session_, [&](Connection& connection) {
    if (!scan.version || Clock::now() - scan.version->taken > version_age) {
      scan.version = new_version(connection);
    }
    Batch batch;
    batch.version = *scan.version;
    batch.texts.reserve(wanted_bytes * limit / fitting_rows_ * 9 / 8);
    // One row more tells whether the range goes on, and whether it does so with the same key.
    const auto rows = query_.page(connection, "*", scan.rest, limit + 1);
    const Writer writer{*this, rows->columns()};
    bool full = false;
    goes_on = false;
    for (std::string id; const std::optional<Row> row = rows->next(); id.clear()) {
      append_id(id, *row, writer.key());
      if (batch.size() > 0 && id == batch.id(batch.size() - 1)) {
        throw ConfigError{std::format(
            "the query gives several rows with the key {:?}: name a key that is unique", id)};
      }
      goes_on = full;
      if (full) continue;
      writer.add(batch, id, *row);
      full = batch.size() == limit || batch.texts.size() > most_bytes;
      if (full) last = key_in(*row, writer.key());
    }
    return batch;
  });
  scan.finished = !goes_on;
  if (goes_on) scan.rest.after = std::move(last);
  note_sizes(page);
  return page;
}

Batch RowReader::keyless() {
  return made_with(session_, [&](Connection& connection) {
    Batch batch;
    for (const auto rows = query_.keyless(connection); const auto row = rows->next();) {
      if (batch.texts.size() > most_bytes) {
        throw ConfigError{"the key is null in many rows: leave them out, or name another key"};
      }
      batch.add_unfit({}, "the row's key is null", text_of(*row));
    }
    return batch;
  });
}

Batch RowReader::fetch(std::vector<std::string>& ids) {
  std::vector<std::string> left;
  Batch fetched = made_with(session_, [&](Connection& connection) {
    Batch batch;
    batch.version = new_version(connection);
    left.clear();
    // The database may answer "abc" with the row "ABC". That is then written, and "abc" removed.
    std::unordered_set<std::string> answered;
    query_.matching(connection, "*", ids, [&](Rows& rows) {
      const Writer writer{*this, rows.columns()};
      for (std::string id; const std::optional<Row> row = rows.next(); id.clear()) {
        append_id(id, *row, writer.key());
        if (!answered.insert(id).second) continue;
        batch.texts.size() > most_bytes ? left.push_back(id) : writer.add(batch, id, *row);
      }
    });
    // Removals go first, since to a table "abc" may be that same row.
    Batch whole;
    whole.version = batch.version;
    for (const std::string& id : ids) {
      if (answered.insert(id).second) add_removal(whole, id);
    }
    if (whole.size() == 0) return batch;
    for (std::size_t at = 0; at < batch.size(); ++at) whole.add(batch[at]);
    return whole;
  });
  ids = std::move(left);
  note_sizes(fetched);
  return fetched;
}

void RowReader::add_removal(Batch& batch, const std::string& id) const {
  const std::vector<Key> keys = query_.keys_for(id);
  if (keys.empty() || !is_utf8(id)) return batch.add({Kind::removal, id, {}});
  JsonObject key;
  for (const auto& [name, part] : std::views::zip(query_.key(), keys.front())) {
    std::string json;
    append_json(json, part.cell());
    key.add(name, JsonView::trusted(json));
  }
  batch.add({Kind::removal, id, key.text()});
}

std::vector<std::string> RowReader::without_row(std::span<const std::string> ids) {
  return made_with(session_, [&](Connection& connection) {
    const std::vector<std::size_t> key = first_columns(query_.key().size());
    std::unordered_set<std::string> found;
    query_.matching(connection, query_.key_list(), ids, [&](Rows& rows) {
      for (std::string id; const std::optional<Row> row = rows.next(); id.clear()) {
        append_id(id, *row, key);
        found.insert(id);
      }
    });
    const auto is_absent = [&](const std::string& id) { return !found.contains(id); };
    return ids | std::views::filter(is_absent) | std::ranges::to<std::vector>();
  });
}

}  // namespace freshet::sql::syncing
