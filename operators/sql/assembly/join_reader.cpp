#include <freshet/operators/sql/assembly/join_reader.hpp>

#include <algorithm>
#include <memory_resource>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <freshet/operators/sql/assembly/likeness.hpp>
#include <freshet/operators/sql/assembly/questions.hpp>
#include <freshet/operators/transform/fields/document_editor.hpp>
#include <freshet/topology/json/json_text.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::sql {
namespace {

/// Databases plan a longer list badly, and PostgreSQL runs out of stack on one of composite keys.
constexpr std::size_t keys_per_query = 2000;

bool has_one_spelling(Type type) {
  return type == Type::integer || type == Type::boolean || type == Type::bytes;
}

}  // namespace

struct JoinReader::Asked {
  std::size_t position;  // among the batch's keys
  Key key;
  std::string likeness;
  std::size_t round = 0;  // how many keys before it have that likeness
};

/// Rows in the order of their arrival.
struct JoinReader::Found {
  struct Place {
    std::size_t owner;
    std::size_t offset;
    std::size_t size;
  };

  [[nodiscard]] JsonView view(const Place& place) const {
    return JsonView::trusted(std::string_view{text}.substr(place.offset, place.size));
  }
  /// Notes what `write` appends to `text`.
  void add(std::vector<Place>& places, std::size_t owner, const auto& write) {
    const std::size_t offset = text.size();
    write();
    places.push_back({owner, offset, text.size() - offset});
    answers.require_room(text.size());
  }

  const Answers& answers;
  std::string text;
  std::vector<Place> rows;
  std::vector<Place> nested_keys;  // for each row, as `nested_keys_`
};

JoinReader::JoinReader(Connection& connection, Join join, bool decimals_as_text)
    : join_{std::move(join)}, decimals_as_text_{decimals_as_text} {
  learn(join_.describe(connection));
  for (const Join& nested : join_.joins) nested_.emplace_back(connection, nested, decimals_as_text);
}

void JoinReader::learn(const Columns& columns) {
  foreign_key_ = find_columns(columns, join_.foreign_key, "foreign_key");
  key_types_.clear();
  for (const std::size_t at : foreign_key_) key_types_.push_back(columns[at].type);
  nested_keys_.clear();
  for (const Join& nested : join_.joins)
    nested_keys_.append_range(find_columns(columns, nested.key, "key"));
}

void JoinReader::fetch(Connection& connection, std::span<const JsonView> keys, Answers& answers) {
  Found found{answers};
  const std::vector<Asked> asked = read_keys(keys);
  const std::size_t most =
      std::min(keys_per_query, Parameters::most_values / 4 / key_types_.size());
  for (const auto round : std::views::chunk_by(
           asked, [](const Asked& a, const Asked& b) { return a.round == b.round; })) {
    for (std::size_t at = 0; at < round.size(); at += most) {
      ask(connection, std::span{round}.subspan(at, std::min(most, round.size() - at)), found);
    }
  }
  add_nested(connection, found);

  std::ranges::stable_sort(found.rows, {}, &Found::Place::owner);
  std::string array;
  for (const auto rows : std::views::chunk_by(
           found.rows, [](const auto& a, const auto& b) { return a.owner == b.owner; })) {
    array.clear();
    for (const Found::Place& row : rows)
      array.append(1, array.empty() ? '[' : ',').append(found.view(row).text());
    answers.set(rows.front().owner,
                join_.one ? found.view(rows.front()) : JsonView::trusted(array += ']'));
  }
}

/// Leaves out the keys that no value of the foreign key's type is spelled as.
std::vector<JoinReader::Asked> JoinReader::read_keys(std::span<const JsonView> keys) const {
  std::vector<Asked> all;
  all.reserve(keys.size());  // so that the likenesses stay in place
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<std::string_view, std::size_t> rounds{keys.size(), &memory};
  for (std::size_t position = 0; position < keys.size(); ++position) {
    Asked asked{position};
    json_text::Children parts{keys[position].text()};
    for (const Type type : key_types_) {
      const bool composite = key_types_.size() > 1 && parts.next();
      auto part =
          Datum::from_json(type, composite ? JsonView::trusted(parts.value()) : keys[position]);
      if (!part) break;
      append_likeness(asked.likeness, part->cell());
      asked.key.push_back(*std::move(part));
    }
    if (asked.key.size() < key_types_.size()) continue;
    Asked& kept = all.emplace_back(std::move(asked));
    kept.round = rounds[kept.likeness]++;
  }
  if (rounds.size() < all.size()) std::ranges::stable_sort(all, {}, &Asked::round);
  return all;
}

void JoinReader::ask(Connection& connection, std::span<const Asked> asked, Found& found) {
  const std::size_t text = found.text.size();
  const std::size_t rows = found.rows.size();
  if (try_asking(connection, asked, found)) return ask_again(connection, asked, rows, found);
  if (!std::exchange(warned_, true)) {
    log::warn(
        "the join into {:?} got a row whose foreign_key is like none of its keys, and needs more "
        "queries to place such rows",
        join_.into);
  }
  found.text.resize(text);
  found.rows.resize(rows);
  found.nested_keys.resize(rows * nested_keys_.size());
  ask(connection, asked.first(asked.size() / 2), found);
  ask(connection, asked.subspan(asked.size() / 2), found);
}

/// A key that got no row may equal one that did, as two spellings of a UUID do.
void JoinReader::ask_again(Connection& connection, std::span<const Asked> asked,
                           std::size_t first_row, Found& found) {
  if (found.rows.size() == first_row || std::ranges::all_of(key_types_, has_one_spelling)) return;
  const auto answered = found.rows | std::views::drop(first_row) |
                        std::views::transform(&Found::Place::owner) |
                        std::ranges::to<std::unordered_set>();
  std::vector<Asked> left;
  for (const Asked& one : asked) {
    if (!answered.contains(one.position)) left.push_back(one);
  }
  if (!left.empty()) ask(connection, left, found);
}

bool JoinReader::try_asking(Connection& connection, std::span<const Asked> asked, Found& found) {
  struct Owner {
    std::size_t position;
    bool has_row = false;
  };
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<std::string_view, Owner> owners{asked.size(), &memory};
  for (const Asked& one : asked) owners.emplace(one.likeness, Owner{one.position});

  const auto rows = connection.query(
      join_.query, Parameters{}.set_list("keys", asked | std::views::transform(&Asked::key) |
                                                     std::ranges::to<std::vector>()));
  learn(rows->columns());
  const bool whole = join_.column.empty();
  const std::size_t column = whole ? 0 : find_column(rows->columns(), join_.column, "column");
  const RowWriter writer{whole ? rows->columns() : Columns{}, decimals_as_text_, foreign_key_};
  std::string likeness;
  while (const std::optional<Row> row = rows->next()) {
    likeness.clear();
    for (const std::size_t at : foreign_key_) append_likeness(likeness, (*row)[at]);
    const auto match = asked.size() == 1 ? owners.begin() : owners.find(likeness);
    if (match == owners.end()) return false;
    Owner& owner = match->second;
    if (std::exchange(owner.has_row, true) && join_.one) continue;
    found.add(found.rows, owner.position, [&] {
      whole ? writer.append(found.text, *row) : writer.append_value(found.text, (*row)[column]);
    });
    for (const std::size_t at : nested_keys_) {
      found.add(found.nested_keys, owner.position, [&] { append_json(found.text, (*row)[at]); });
    }
  }
  return true;
}

void JoinReader::add_nested(Connection& connection, Found& found) {
  transform::DocumentEditor editor;
  std::string room;
  std::vector<JsonView> parts;
  std::size_t first_part = 0;
  for (JoinReader& reader : nested_) {
    const Join& join = reader.join_;
    Questions questions;
    for (std::size_t row = 0; row < found.rows.size(); ++row) {
      parts.clear();
      for (std::size_t part = 0; part < join.key.size(); ++part) {
        parts.push_back(
            found.view(found.nested_keys[row * nested_keys_.size() + first_part + part]));
      }
      questions.ask(parts);
    }
    first_part += join.key.size();
    Answers answers{questions.keys().size(), found.answers.most_bytes()};
    reader.fetch(connection, questions.keys(), answers);

    Found joined{found.answers};
    for (std::size_t row = 0; row < found.rows.size(); ++row) {
      editor.start(found.view(found.rows[row]));
      editor.set(join.into, questions.answer(row, answers, no_rows(join), room));
      joined.add(joined.rows, found.rows[row].owner, [&] { joined.text += editor.view().text(); });
    }
    for (const Found::Place& key : found.nested_keys) {
      joined.add(joined.nested_keys, key.owner, [&] { joined.text += found.view(key).text(); });
    }
    found.text = std::move(joined.text);
    found.rows = std::move(joined.rows);
    found.nested_keys = std::move(joined.nested_keys);
  }
}

}  // namespace freshet::sql
