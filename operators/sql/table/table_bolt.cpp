#include <freshet/operators/sql/table_bolt.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/tally.hpp>
#include <freshet/operators/sql/assembly/batch_line.hpp>
#include <freshet/operators/sql/table/table_writer.hpp>

namespace freshet::sql {
namespace {

/// Records without an id all go to one task.
class ById final : public CustomGrouping {
 public:
  void choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) override {
    chosen.push_back(reader_.read(tuple).id.hash() % tasks);
  }

 private:
  RecordReader reader_;
};

class TableWork final : public BatchWork {
 public:
  TableWork(const DatabaseConfig& database, const TableOptions& options, BoltContext& context,
            const LookupContext& thread)
      : session_{database, Access::write, thread.stop, thread.on_wait},
        reject_existing_{options.reject_existing},
        tally_{context},
        written_{context.counter("indexed")},
        deleted_{context.counter("deleted")} {
    session_.run([&](Connection& connection) { layout_.emplace(connection, options); });
    reader_.emplace(*layout_);
  }

  Outcome run(std::span<const Record> records, Clock::time_point /*now*/) override {
    std::vector<Change> changes;
    changes.reserve(records.size());
    for (const Record& record : records) changes.push_back(reader_->read(record));
    session_.run([&](Connection& connection) {
      TableWriter{connection, *layout_, reject_existing_}.write(changes);
    });
    return {[this](std::size_t /*position*/, const Record& record, Receipt& receipt) {
      tally_.count(record.is_delete() ? deleted_ : written_, receipt.origin());
    }};
  }

 private:
  Session session_;
  bool reject_existing_;
  std::optional<TableLayout> layout_;
  std::optional<ChangeReader> reader_;
  elasticsearch::Tally tally_;
  Counter& written_;
  Counter& deleted_;
};

}  // namespace

TableBolt::TableBolt(DatabaseConfig database, TableOptions options)
    : BatchBolt{options.batch}, database_{std::move(database)}, options_{std::move(options)} {
  if (options_.table.empty()) throw ConfigError{"the table to write to is not named"};
}

BoltDeclaration TableBolt::declare() const {
  return {.grouping = {.kind = Grouping::Kind::custom,
                       .make_custom = [] { return std::make_unique<ById>(); },
                       .keyed = true},
          .target = std::format("{} {}", database_.display(), options_.table)};
}

void TableBolt::check(const BoltInputs& inputs) const {
  const bool grouped =
      inputs.parallelism == 1 || std::ranges::all_of(inputs.subscriptions, [](const auto& input) {
        return input.grouping.is_keyed() || input.grouping.kind == Grouping::Kind::global;
      });
  if (inputs.unordered || (grouped && inputs.order <= Order::by_key)) return;
  throw ConfigError{std::format(
      R"(bolt "{0}" could get the changes to one row out of order: group each step by id, from a )"
      R"(spout that replays in order; or, if order does not matter, call unordered() on "{0}")",
      inputs.bolt)};
}

std::unique_ptr<BatchWork> TableBolt::make_work(BoltContext& context, const LookupContext& thread) {
  return std::make_unique<TableWork>(database_, options_, context, thread);
}

}  // namespace freshet::sql
