#include <freshet/topology/transactional/query_bolt.hpp>

#include <algorithm>
#include <exception>
#include <ranges>
#include <utility>

#include <freshet/topology/transactional/stamp.hpp>

namespace freshet::transactional {
namespace {
constexpr std::size_t most_queries = 4096;
}  // namespace

QueryBolt::QueryBolt(const MakeFactory& make_factory, StateUse use, Fields outputs)
    : factory_{make_factory()},
      use_{std::move(use)},
      outputs_{std::move(outputs)},
      key_{use_.input->fields, use_.key} {}

void QueryBolt::prepare(BoltContext& context) {
  state_ = factory_->make_state(context, use_);
  map_ = &state_as<MapState>(*state_);
}

void QueryBolt::execute(const Tuple& input, Emitter& out) {
  if (queries_.size() == most_queries) answer(out);
  const std::string_view key = key_.of(input);
  map_->check_key(key);
  queries_.push_back({.key = std::string{key}, .input = input, .receipt = out.hold()});
}

void QueryBolt::answer(Emitter& out) {
  std::vector<Query> queries = std::exchange(queries_, {});
  std::erase_if(queries, [](const Query& query) { return query.receipt.stale(); });
  if (queries.empty()) return;
  std::vector<std::string_view> keys{std::from_range, queries | std::views::transform(&Query::key)};
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());

  std::vector<std::optional<MapState::Entry>> entries;
  try {
    entries = map_->get(keys);
  } catch (const FatalError&) {
    throw;
  } catch (const std::exception& error) {
    for (Query& query : queries) query.receipt.fail(error.what());
    return;
  }
  if (entries.size() != keys.size()) throw FatalError{"MapState::get must answer for each key"};
  for (std::optional<MapState::Entry>& entry : entries) {
    if (entry) entry->document = without_stamp(entry->document);
  }

  for (Query& query : queries) {
    const auto place = std::ranges::lower_bound(keys, std::string_view{query.key}) - keys.begin();
    const std::optional<MapState::Entry>& entry = entries[static_cast<std::size_t>(place)];
    std::vector<Value> values = query.input.values();
    values.push_back(entry ? Value{entry->document} : Value{});
    out.emit(values, query.receipt);
    query.receipt.ack();
  }
}

}  // namespace freshet::transactional
