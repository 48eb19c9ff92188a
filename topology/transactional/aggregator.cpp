#include <freshet/topology/transactional/aggregator.hpp>

#include <algorithm>
#include <cmath>
#include <exception>
#include <format>
#include <ranges>
#include <unordered_map>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/transactional/stamp.hpp>
#include <freshet/topology/transactional/total.hpp>

namespace freshet::transactional {
namespace {

/// A conflict comes from a write of one's own or of one earlier owner, so a few rounds settle it.
constexpr int most_rounds = 20;

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
};

Fields inputs_of(Fields fields, const std::vector<Aggregate>& aggregates) {
  for (const Aggregate& aggregate : aggregates) {
    for (const std::string& input : aggregate.inputs) {
      if (!fields.position(input)) fields.push_back(input);
    }
  }
  return fields;
}

Fields outputs_of(Fields fields, const std::vector<Aggregate>& aggregates) {
  if (aggregates.empty()) throw ConfigError{"name at least one aggregate, such as count()"};
  for (const Aggregate& aggregate : aggregates) fields.push_back(aggregate.name);
  for (const std::string_view name : fields) {
    if (name.substr(0, name.find('.')) != stamp_member) continue;
    throw ConfigError{std::format(R"("{}" is kept for bookkeeping: rename it)", name)};
  }
  return fields;
}

}  // namespace

Aggregator::Aggregator(const Fields& key, std::vector<Aggregate> aggregates)
    : key_size_{key.size()},
      aggregates_{std::move(aggregates)},
      inputs_{inputs_of(key, aggregates_)},
      outputs_{outputs_of(key, aggregates_)},
      key_{inputs_, key},
      layout_{outputs_} {}

void Aggregator::update_state(MapState& state, std::span<const Tuple> tuples, StateCollector& out) {
  std::vector<Group> groups = group(state, tuples, out);
  for (int round = 0; !groups.empty(); ++round) {
    if (round == most_rounds) throw Unavailable{"something else keeps writing to the state"};
    groups = try_to_store(state, std::move(groups), out);
  }
}

std::vector<Aggregator::Group> Aggregator::group(const MapState& state,
                                                 std::span<const Tuple> tuples,
                                                 StateCollector& out) {
  std::vector<Group> groups;
  std::unordered_map<std::string, std::size_t, TextHash, std::equal_to<>> places;
  for (const Tuple& tuple : tuples) {
    try {
      const std::string_view key = key_.of(tuple);
      auto place = places.find(key);
      if (place == places.end()) {
        state.check_key(key);
        place = places.emplace(key, groups.size()).first;
        groups.push_back({.key = std::string{key}});
      }
      groups[place->second].tuples.push_back(&tuple);
    } catch (const BadRecord& error) {
      out.reject(tuple, error.what());
    }
  }
  return groups;
}

std::vector<Aggregator::Group> Aggregator::try_to_store(MapState& state, std::vector<Group> groups,
                                                        StateCollector& out) {
  const std::vector<std::string_view> keys{std::from_range,
                                           groups | std::views::transform(&Group::key)};
  const std::vector<std::optional<MapState::Entry>> entries = state.get(keys);
  if (entries.size() != keys.size()) throw FatalError{"MapState::get must answer for each key"};

  std::vector<MapState::Put> puts;
  std::vector<Group*> putting;
  for (const auto& [group, entry] : std::views::zip(groups, entries)) {
    const Standing standing = standing_of(entry, out.transaction(), group.key);
    fold(group, standing.base);
    if (standing.done || (!standing.touched && group.faults.size() == group.tuples.size())) {
      conclude(group, out);
      continue;
    }
    const std::string document = render(group, standing.base);
    puts.push_back(
        {.key = group.key,
         .document = stamped(JsonView::trusted(document), standing.base, out.transaction()),
         .version = entry ? entry->version : ""});
    putting.push_back(&group);
  }
  if (puts.empty()) return {};

  const std::vector<MapState::Outcome> outcomes = state.put(puts);
  if (outcomes.size() != puts.size()) throw FatalError{"MapState::put must answer for each write"};
  std::vector<Group> conflicted;
  for (const auto& [group, outcome] : std::views::zip(putting, outcomes)) {
    switch (outcome.kind) {
      case MapState::Outcome::Kind::written:
        conclude(*group, out);
        break;
      case MapState::Outcome::Kind::conflict:
        conflicted.push_back(std::move(*group));
        break;
      case MapState::Outcome::Kind::refused:
        for (const Tuple* const tuple : group->tuples) out.reject(*tuple, outcome.reason);
        break;
    }
  }
  return conflicted;
}

void Aggregator::fold(Group& group, JsonView base) const {
  group.faults.clear();
  group.totals.clear();
  for (const Aggregate& aggregate : aggregates_) {
    group.totals.push_back(total_in(base.find(aggregate.name).value_or(JsonView{})));
  }
  std::vector<Total> next(aggregates_.size());
  for (const Tuple* const tuple : group.tuples) {
    try {
      for (const auto& [aggregate, total, result] :
           std::views::zip(aggregates_, group.totals, next)) {
        result = aggregate.fold(total, *tuple);
        if (const auto* const real = std::get_if<double>(&result);
            real != nullptr && !std::isfinite(*real)) {
          throw BadRecord{std::format(R"("{}" would not be a finite number)", aggregate.name)};
        }
      }
      group.totals.swap(next);
    } catch (const FatalError&) {
      throw;
    } catch (const Unavailable&) {
      throw;
    } catch (const std::exception& error) {
      // A replay would fold the same tuple into the same totals, and hold the stream up for good.
      group.faults.emplace_back(tuple, error.what());
    }
  }
}

std::string Aggregator::render(const Group& group, JsonView base) const {
  return layout_.render([&](std::string& out, std::size_t position) {
    if (position >= key_size_) {
      append_total(out, group.totals[position - key_size_]);
    } else if (const auto stored = base.find(outputs_[position])) {
      out += stored->text();  // of 7 and "7", the first stays
    } else {
      append_json(out, (*group.tuples.front())[position]);
    }
  });
}

void Aggregator::conclude(const Group& group, StateCollector& out) const {
  for (const auto& [tuple, reason] : group.faults) out.reject(*tuple, reason);
  if (group.faults.size() == group.tuples.size()) return;
  std::vector<Value> values = group.tuples.front()->values();
  values.resize(key_size_);
  values.append_range(group.totals | std::views::transform(value_of));
  out.emit(values);
}

}  // namespace freshet::transactional
