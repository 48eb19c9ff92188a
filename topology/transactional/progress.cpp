#include <freshet/topology/transactional/progress.hpp>

#include <algorithm>
#include <chrono>
#include <format>
#include <ranges>
#include <tuple>
#include <utility>

#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/stored_format.hpp>
#include <freshet/topology/transactional/stamp.hpp>
#include <freshet/topology/wait_out.hpp>

namespace freshet::transactional {
namespace {

std::uint64_t number_in(JsonView json) { return static_cast<std::uint64_t>(json.as_integer()); }

JsonObject json_of(Point point) {
  return JsonObject{}
      .add("records", point.records)
      .add("hash", static_cast<std::int64_t>(point.hash));
}

Point point_in(JsonView json) {
  return {.records = number_in(json["records"]), .hash = number_in(json["hash"])};
}

/// Attempts rise by themselves. The clock only puts those of a stream whose progress is gone below
/// those of the next one.
std::uint64_t centiseconds_since_2025() {
  using namespace std::chrono;
  const auto elapsed = system_clock::now() - sys_days{2025y / 1 / 1};
  return static_cast<std::uint64_t>(std::max<std::int64_t>(elapsed / 10ms, 0));
}

}  // namespace

Json Progress::to_json() const {
  JsonArray listed;
  for (const Store& store : stores) {
    listed.add(JsonObject{}
                   .add("name", store.name)
                   .add("definition", store.definition)
                   .add("identity", store.identity));
  }
  JsonObject json;
  json.add("version", stored_format).add("stream", stream).add("txid", txid);
  json.add("attempt", attempt).add("committed", json_of(committed));
  if (pending) json.add("pending", json_of(*pending));
  if (resumption.position) json.add("position", *resumption.position);
  json.add("at_position", json_of(resumption.at)).add("stores", listed);
  if (dead_letters > 0) json.add("dead_letters", dead_letters);
  return Json{json};
}

Progress Progress::from_json(JsonView json) {
  require_known_format(json, "the progress of the stream");
  Progress progress{.stream = json["stream"].as_text(),
                    .txid = number_in(json["txid"]),
                    .attempt = number_in(json["attempt"]),
                    .resumption = {.position = json.find("position").transform(&JsonView::as_text),
                                   .at = point_in(json["at_position"])},
                    .committed = point_in(json["committed"]),
                    .pending = json.find("pending").transform(point_in),
                    .dead_letters = json.find("dead_letters").transform(number_in).value_or(0)};
  for (const JsonView store : json["stores"].elements()) {
    progress.stores.push_back({.name = store["name"].as_text(),
                               .definition = store["definition"].as_text(),
                               .identity = store["identity"].as_text()});
  }
  return progress;
}

ProgressKeeper::ProgressKeeper(const StreamPlan& plan, TaskContext& context)
    : context_{context},
      store_{plan.options.progress},
      key_{std::format("stream {}/{}", context.task().topology, plan.spout)} {
  std::vector<StreamPlan::Persisted> states = plan.states;
  std::ranges::sort(states, {},
                    [](const auto& state) { return std::tie(state.name, state.definition); });
  Progress fresh{.stream = RecordKey::random().hex()};
  for (const StreamPlan::Persisted& state : states) {
    key_ += " > " + state.name;
    fresh.stores.push_back({.name = state.name, .definition = state.definition});
    factories_.push_back(state.make_factory());
    if (!store_) store_ = factories_.back()->progress_store(context);
  }
  if (!store_) store_ = file_checkpoints(context.task().state_dir);

  std::optional<Json> stored;
  wait_out(context, [&] { stored = store_->load(key_); });
  try {
    progress_ = stored ? Progress::from_json(*stored) : fresh;
  } catch (const BadRecord& error) {
    throw FatalError{std::format("the progress of {} cannot be read: {}", key_, error.what())};
  }

  Fields lost;
  wait_out(context, [&] { lost = find_lost_stores(); });
  if (!lost.empty() && lost.size() == states.size()) {
    log::info("{} was deleted since the last run, so this one starts from the beginning",
              lost.to_string());
    fresh.attempt = progress_.attempt;
    if (progress_.pending) fresh.stream += succeeding(progress_.stream, progress_.attempt);
    progress_ = std::move(fresh);
    return;
  }
  if (!lost.empty()) {
    throw FatalError{std::format(
        "{} was deleted, but the other states of {} still hold its records: delete those too, and "
        "the stream starts from the beginning",
        lost.to_string(), key_)};
  }
  for (const auto& [was, is] : std::views::zip(progress_.stores, fresh.stores)) {
    if (was.definition == is.definition) continue;
    throw ConfigError{std::format(
        R"("{}" holds {}, so {} would lack the earlier records: use a new state, or delete it)",
        was.name, was.definition.empty() ? "no aggregates" : was.definition,
        is.definition.empty() ? "anything else" : is.definition)};
  }
}

void ProgressKeeper::save() {
  if (const Fields lost = find_lost_stores(); !lost.empty()) {
    throw FatalError{std::format(
        "{} was deleted during the run: run again, and the stream starts from the beginning",
        lost.to_string())};
  }
  progress_.attempt = std::max(progress_.attempt + 1, centiseconds_since_2025());
  store_->save(key_, progress_.to_json());
}

Fields ProgressKeeper::find_lost_stores() {
  Fields lost;
  for (const auto& [store, factory] : std::views::zip(progress_.stores, factories_)) {
    const std::optional<std::string> identity = factory->identity(context_);
    if (store.identity.empty()) {
      store.identity = identity.value_or("");
    } else if (identity != store.identity && identity != "") {
      lost.push_back(store.name);
    }
  }
  return lost;
}

}  // namespace freshet::transactional
