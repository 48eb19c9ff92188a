#pragma once

// A source, a state and a progress store in memory, which outlast any number of runs.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/transactional/stream.hpp>

namespace freshet::testing {

/// Called before and after each effect on a store, with no lock held. It may throw.
using StepHook = std::function<void(std::string_view step)>;

/// Emits JSON objects as `record`, with their index as message id. It marks every fifth.
class ListSpout final : public Spout {
 public:
  ListSpout(std::vector<std::string> records, std::function<void(std::int64_t)> on_ack)
      : records_{std::move(records)}, on_ack_{std::move(on_ack)} {}

  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"record", "n"}}; }
  void open(SpoutContext& context) override {
    checkpoint_ = &context.checkpoint();
    first_ = next_ = std::stoul(checkpoint_->position().value_or("0"));
  }
  Next next(SpoutEmitter& out) override {
    if (next_ >= records_.size()) return Next::finished;
    out.emit({JsonView::trusted(records_[next_]), next_}, next_);
    if (++next_ % 5 == 0) checkpoint_->mark(std::to_string(next_));
    return Next::more;
  }
  void ack(Value id) override { on_ack_(id.as_integer()); }
  void describe(const Tuple& record, DeadLetter& letter) const override {
    letter.set_original(records_.at(first_ + record.origin().sequence));
  }

 private:
  std::vector<std::string> records_;
  std::function<void(std::int64_t)> on_ack_;
  Checkpoint* checkpoint_ = nullptr;
  std::size_t first_ = 0;
  std::size_t next_ = 0;
};

struct World {
  std::mutex mutex;
  std::map<std::string, MapState::Entry> documents;
  std::string identity = "first";
  std::optional<Json> progress;
  const void* owner = nullptr;
  std::uint64_t writes = 0;
  // To show that the tests notice when a safeguard is missing.
  bool compares_versions = true;
  bool records_extents = true;
};

class MemoryProgress final : public CheckpointStore {
 public:
  MemoryProgress(World& world, StepHook step) : world_{world}, step_{std::move(step)} {}

  std::optional<Json> load(const std::string& /*key*/) override {
    const std::scoped_lock lock{world_.mutex};
    world_.owner = this;
    return world_.progress;
  }
  void save(const std::string& /*key*/, JsonView state) override {
    step_("save");
    {
      const std::scoped_lock lock{world_.mutex};
      if (world_.owner != this) throw FatalError{"taken over"};
      JsonObject kept{state};
      if (!world_.records_extents) kept.remove("pending");
      world_.progress = Json{kept};
    }
    step_("saved");
  }
  void erase(const std::string& /*key*/) override { FAIL() << "progress is never erased"; }

 private:
  World& world_;
  StepHook step_;
};

class MemoryMap final : public MapState {
 public:
  MemoryMap(World& world, StepHook step) : world_{world}, step_{std::move(step)} {}

  void begin_commit(const Transaction& /*transaction*/) override { step_("begin"); }
  void commit(const Transaction& /*transaction*/) override { step_("commit"); }

  std::vector<std::optional<Entry>> get(std::span<const std::string_view> keys) override {
    std::vector<std::optional<Entry>> entries;
    const std::scoped_lock lock{world_.mutex};
    for (const std::string_view key : keys) {
      const auto found = world_.documents.find(std::string{key});
      entries.emplace_back();
      if (found != world_.documents.end()) entries.back() = found->second;
    }
    return entries;
  }

  std::vector<Outcome> put(std::span<const Put> puts) override {
    std::vector<Outcome> outcomes;
    for (const Put& put : puts) {
      step_("put");
      const std::scoped_lock lock{world_.mutex};
      if (put.key == "refused") {
        outcomes.push_back({.kind = Outcome::Kind::refused, .reason = "not this key"});
        continue;
      }
      Entry& entry = world_.documents[std::string{put.key}];
      const bool conflict = world_.compares_versions && entry.version != put.version;
      if (!conflict) entry = {.document = put.document, .version = std::to_string(++world_.writes)};
      outcomes.push_back({.kind = conflict ? Outcome::Kind::conflict : Outcome::Kind::written});
    }
    return outcomes;
  }

 private:
  World& world_;
  StepHook step_;
};

class MemoryFactory final : public StateFactory {
 public:
  MemoryFactory(World& world, StepHook step) : world_{&world}, step_{std::move(step)} {}

  [[nodiscard]] std::string name() const override { return "memory"; }
  std::unique_ptr<State> make_state(TaskContext& /*context*/, const StateUse& /*use*/) override {
    return std::make_unique<MemoryMap>(*world_, step_);
  }
  std::optional<std::string> identity(TaskContext& /*context*/) override {
    const std::scoped_lock lock{world_->mutex};
    return world_->identity;
  }

 private:
  World* world_;
  StepHook step_;
};

/// One run of a stream of `records`, whose members `k` and `v` become fields.
struct Job {
  std::vector<std::string> records;
  std::size_t parallelism = 1;
  std::size_t batch_records = 7;
  StepHook step = [](std::string_view) {};
  std::function<void(std::int64_t)> on_ack = [](std::int64_t) {};
  std::function<void(TopologyBuilder&, const Stream&, const MemoryFactory&)> steps =
      [](TopologyBuilder&, const Stream& stream, const MemoryFactory& state) {
        stream.group_by({"k"}).persistent_aggregate(state, {count(), sum("v")});
      };
  RunOptions options{.handle_signals = false};
  std::vector<std::string> dead_letters;  ///< The originals of the latest run's.

  Report run(World& world) {
    TopologyBuilder builder;
    const StreamOptions settings{.parallelism = parallelism,
                                 .batch_records = batch_records,
                                 .batch_interval = std::chrono::milliseconds{20},
                                 .progress = std::make_shared<MemoryProgress>(world, step)};
    const Stream stream = Stream::from<ListSpout>(builder, "list", settings, records, on_ack);
    steps(builder, stream.members_of("record", {"k", "v"}), MemoryFactory{world, step});

    const TempDir dir;
    options.state_dir = dir.path();
    Report report = freshet::run(builder.build("test"), options);
    dead_letters.clear();
    const std::string lines =
        report.total("dead_letters") == 0 ? "" : read_file(report.dead_letter_file);
    for (const auto line : std::views::split(lines, '\n')) {
      if (line.empty()) continue;
      dead_letters.push_back(DeadLetter::from_json(std::string_view{line}).original);
    }
    return report;
  }
};

using Documents = std::map<std::string, std::string>;

/// Without their stamps.
inline Documents documents_in(const World& world) {
  Documents documents;
  for (const auto& [key, entry] : world.documents) {
    documents[key] = JsonObject{entry.document}.remove("freshet").text();
  }
  return documents;
}

}  // namespace freshet::testing
