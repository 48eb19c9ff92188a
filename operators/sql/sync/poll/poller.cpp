#include <freshet/operators/sql/sync/poll/poller.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/sql/sync/read/ids.hpp>
#include <freshet/operators/sql/sync/read/row_reader.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/value.hpp>

namespace freshet::sql::syncing {
namespace {

/// The present, spelled as `value` is, if that is a time in the future.
std::optional<Datum> present_if_before(const Datum& value, std::int64_t clock) {
  const std::string& text = value.text;
  const bool is_time = value.type == Type::local_time || value.type == Type::instant;
  const bool is_dated = text.size() >= 10 && text[4] == '-' && text[7] == '-' &&
                        text.find_first_not_of("0123456789-") >= 10;
  if (!is_time && !is_dated) return std::nullopt;

  const std::chrono::sys_seconds now{std::chrono::seconds{clock / 1'000'000}};
  std::string present = std::format("{:%FT%T}", now);
  if (!is_time) present.resize(std::min(present.size(), text.size()));
  if (!is_time && present.size() > 10) present[10] = text[10];
  if (text.compare(0, present.size(), present) <= 0) return std::nullopt;
  return Datum{value.type, value.type == Type::instant ? present + "+00:00" : present};
}

Datum highest(Connection& connection, const Lineage& lineage, const std::optional<Datum>& limit) {
  const std::string sql = std::format("select {0} from {1} where {0} {2} order by {0} desc limit 1",
                                      connection.quote(lineage.changed_column), lineage.rows.from(),
                                      limit ? "<= :highest" : "is not null");
  Datum value;
  const auto rows = connection.query(sql, Parameters{}.set("highest", limit.value_or(Datum{})));
  while (const std::optional<Row> row = rows->next()) value = Datum::of(row->front());
  return value;
}

}  // namespace

Poller::Poller(Session& session, std::span<const Lineage> lineages,
               std::chrono::microseconds overlap)
    : session_{session}, overlap_{overlap.count()} {
  std::uint64_t hash = 0;
  for (const Lineage& lineage : lineages) {
    if (!lineage.changed_column.empty()) watches_.push_back({.lineage = &lineage});
    const std::string settings = std::format("{:?} {:?} {:?}", lineage.rows.from(),
                                             lineage.rows.key_list(), lineage.changed_column);
    hash = Value{settings}.hash(hash);
  }
  fingerprint_ = std::format("{:016x}", hash);
}

Position::Mark Poller::mark(Connection& connection) const {
  Position::Mark mark;
  for (const Watch& watch : watches_) {
    mark.values.push_back(highest(connection, *watch.lineage, std::nullopt));
  }
  mark.clock = connection.clock();
  // One row that is dated in the future would lift the floor above all changes until then.
  for (auto [watch, value] : std::views::zip(watches_, mark.values)) {
    if (const auto present = present_if_before(value, mark.clock)) {
      value = highest(connection, *watch.lineage, present);
    }
  }
  return mark;
}

Position Poller::present() {
  Position::Mark now =
      made_with(session_, [&](Connection& connection) { return mark(connection); });
  return {.fingerprint = fingerprint_,
          .floors = std::move(now.values),
          .blind_at = has_work() ? std::optional{now.clock} : std::nullopt};
}

std::int64_t Poller::oldest_transaction(Connection& connection) {
  const Clock::time_point asked = Clock::now();
  const std::int64_t now = connection.clock();
  if (const std::optional<std::int64_t> oldest = connection.oldest_transaction()) {
    last_oldest_ = *oldest;
    trusted_until_ = asked + std::chrono::minutes{1};
  }
  // A busy server may fail to tell now and then. What it said before is still true.
  if (asked < trusted_until_) return last_oldest_;
  if (connection.dialect() != Dialect::sqlite && !std::exchange(warned_, true)) {
    log::warn(
        "the database does not show its open transactions, so one that outlasts the overlap is "
        "left "
        "to the sweep: {}",
        connection.dialect() == Dialect::mysql
            ? "grant the user PROCESS"
            : "grant the user pg_read_all_stats, on the primary");
  }
  return now;
}

Poller::Found Poller::poll(Position& position) {
  Found found;
  bool matured = false;
  std::optional<Position::Mark> next;
  session_.run([&](Connection& connection) {
    found.settled_before = oldest_transaction(connection) - overlap_;
    matured = position.next && position.next->clock <= found.settled_before;
    next = position.next && !matured ? *position.next : mark(connection);
  });
  for (auto [watch, floor] : std::views::zip(watches_, position.floors)) read(watch, floor, found);

  if (matured) position.floors = std::move(position.next->values);
  position.next = next->values == position.floors ? std::nullopt : std::move(next);
  return found;
}

void Poller::read(Watch& watch, const Datum& floor, Found& found) {
  const Lineage& lineage = *watch.lineage;
  Window window;
  IdList ids;
  session_.run([&](Connection& connection) {
    window = {};
    ids = {};
    watch.seen.release();
    std::string sql = "select * from " + lineage.rows.from();
    if (!floor.is_null()) {
      sql += std::format(" where {0} >= :floor or {0} is null",
                         connection.quote(lineage.changed_column));
    }
    const auto rows = connection.query(sql, Parameters{}.set("floor", floor));
    const std::vector<std::size_t> key = find_columns(rows->columns(), lineage.rows.key(), "key");
    for (std::string id; const std::optional<Row> row = rows->next(); id.clear()) {
      const std::uint64_t hash = Window::hash_of(*row);
      window.add(hash);
      if (!watch.seen.claim(hash) && append_id(id, *row, key)) ids.add(id);
    }
  });
  window.seal();
  if (window.same_as(watch.seen)) return;
  lineage.resolve(session_, std::move(ids),
                  watch.seen.is_complete() ? found.changed : found.unsure);
  watch.seen = std::move(window);
}

}  // namespace freshet::sql::syncing
