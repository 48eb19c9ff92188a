#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <freshet/topology/topology_builder.hpp>
#include <freshet/topology/transactional/aggregate.hpp>
#include <freshet/topology/transactional/state.hpp>

namespace freshet {

struct StreamOptions {
  /// The tasks of each step. The spout always has one.
  std::size_t parallelism = 1;
  /// A batch also ends at about a third of `RunOptions::source_buffer_bytes`.
  std::size_t batch_records = 1'000'000;
  /// How often a batch that is not full is ended, unless another is still being committed.
  std::chrono::milliseconds batch_interval{100};
  /// Null means where the first state that has a place for it says, or else the state directory.
  std::shared_ptr<CheckpointStore> progress;
  /// Pins the spout, as `SpoutSpec::worker` does.
  std::optional<std::size_t> worker;
};

namespace transactional {

struct StreamPlan;
using MakeFactory = std::function<std::unique_ptr<StateFactory>()>;
using Update = std::function<void(State&, std::span<const Tuple>, StateCollector&)>;

[[noreturn]] void throw_wrong_state();

template <std::derived_from<StateFactory> Factory>
MakeFactory copies_of(Factory factory) {
  return [factory = std::move(factory)] { return std::make_unique<Factory>(factory); };
}

template <std::derived_from<State> Target>
Target& state_as(State& state) {
  auto* const target = dynamic_cast<Target*>(&state);
  if (target == nullptr) throw_wrong_state();
  return *target;
}

template <class Updater>
Update update_by(Updater updater) {
  return [updater = std::move(updater)](State& state, std::span<const Tuple> tuples,
                                        StateCollector& out) mutable {
    updater.update_state(state_as<typename Updater::StateType>(state), tuples, out);
  };
}

}  // namespace transactional

class PersistedState;

/// A point in a transactional stream. Each call adds a step to the builder, which must outlive it.
///
///     Stream::from<FileSpout>(builder, "orders", {}, FileOptions{.paths = {"orders.ndjson"}})
///         .members_of("source", {"account", "cents"})
///         .group_by({"account"})
///         .persistent_aggregate(EsStateFactory{es, "totals"}, {count(), sum("cents")});
///
/// A batch can be replayed after some of its keys were written. So the same records must give the
/// same keys: let no key or filter depend on the time, on chance or on a lookup.
/// See docs/transactions.md.
class Stream {
 public:
  /// Adds a spout named `name`, and starts a stream from it. The spout must use its checkpoint, and
  /// from one position give the same records in the same order.
  template <std::derived_from<Spout> Type, class... Args>
  static Stream from(TopologyBuilder& builder, std::string name, StreamOptions options,
                     Args... arguments) {
    return from(builder, std::move(name), std::move(options),
                [... arguments = std::move(arguments)] {
                  return std::make_unique<Type>(Args(arguments)...);
                });
  }
  static Stream from(TopologyBuilder& builder, std::string name, StreamOptions options,
                     std::function<std::unique_ptr<Spout>()> make_spout);

  /// For ordinary bolts to subscribe to.
  [[nodiscard]] const StreamRef& ref() const { return ref_; }
  [[nodiscard]] const Fields& fields() const { return fields_; }

  /// Goes on from any component that this stream's spout, and no other, leads to. It and all above
  /// it must be declared by now, and must anchor what they emit.
  [[nodiscard]] Stream at(StreamRef source) const;
  /// Gives the steps that follow this many tasks.
  [[nodiscard]] Stream parallelism(std::size_t tasks) const;

  /// Each `emit` of `function` gives a tuple with the input's fields and then `added`.
  [[nodiscard]] Stream each(const Fields& added,
                            std::function<void(const Tuple&, Collector&)> function) const;
  [[nodiscard]] Stream filter(std::function<bool(const Tuple&)> keep) const;
  /// Replaces the fields by these members, named or dotted, of the JSON object in `field`. One that
  /// is missing is null.
  [[nodiscard]] Stream members_of(const std::string& field, const Fields& paths) const;

  /// Sends tuples with the same key to the same task of the state that follows. A key is its text,
  /// so 7 and "7" are one. A record whose key is null, an object or an array is a dead letter.
  [[nodiscard]] Stream group_by(Fields key) const;

  /// Hands each task's share of each batch, cut down to `fields`, to a copy of `updater`.
  /// `new_fields` names what that emits.
  template <std::derived_from<StateFactory> Factory, class Updater>
    requires std::derived_from<Updater, StateUpdater<typename Updater::StateType>>
  PersistedState partition_persist(Factory factory, Fields fields, Updater updater,
                                   Fields new_fields = {}) const;

  /// Keeps one document for each key of `group_by`, or without that a single one under "all". The
  /// factory must make a `MapState`.
  template <std::derived_from<StateFactory> Factory>
  PersistedState persistent_aggregate(Factory factory, std::vector<Aggregate> aggregates) const;

  /// Adds the field `name`: the document that `state`, a `MapState`, holds for the values of `key`
  /// just now, or null. It does not wait for commits.
  [[nodiscard]] Stream state_query(const PersistedState& state, Fields key, std::string name) const;

 private:
  Stream(std::shared_ptr<transactional::StreamPlan> plan, StreamRef ref, Fields fields);

  [[nodiscard]] Stream after(const std::string& component, Fields fields) const;
  template <class Function>
  [[nodiscard]] Stream add_step(std::string_view kind, const Fields& outputs,
                                Function function) const;
  void require(const Fields& needed, std::string_view step) const;
  [[nodiscard]] PersistedState persist(transactional::MakeFactory factory, StateUse::Kind kind,
                                       Fields fields, transactional::Update update,
                                       Fields new_fields) const;
  [[nodiscard]] PersistedState aggregate(transactional::MakeFactory factory,
                                         std::vector<Aggregate> aggregates) const;

  std::shared_ptr<transactional::StreamPlan> plan_;
  StreamRef ref_;
  Fields fields_;
  Fields key_;
  std::size_t parallelism_;
  bool after_commit_ = false;
};

/// A state that a stream writes to.
class PersistedState {
 public:
  /// What the updater emits; for aggregates, the key's fields and then each new total. It flows
  /// during the commit, so it comes again if the batch does, and cannot be persisted in turn.
  [[nodiscard]] const Stream& new_values() const { return new_values_; }

 private:
  friend class Stream;
  PersistedState(Stream new_values, transactional::MakeFactory factory)
      : new_values_{std::move(new_values)}, factory_{std::move(factory)} {}

  Stream new_values_;
  transactional::MakeFactory factory_;
};

template <std::derived_from<StateFactory> Factory, class Updater>
  requires std::derived_from<Updater, StateUpdater<typename Updater::StateType>>
PersistedState Stream::partition_persist(Factory factory, Fields fields, Updater updater,
                                         Fields new_fields) const {
  return persist(transactional::copies_of(std::move(factory)), StateUse::Kind::persist,
                 std::move(fields), transactional::update_by(std::move(updater)),
                 std::move(new_fields));
}

template <std::derived_from<StateFactory> Factory>
PersistedState Stream::persistent_aggregate(Factory factory,
                                            std::vector<Aggregate> aggregates) const {
  return aggregate(transactional::copies_of(std::move(factory)), std::move(aggregates));
}

}  // namespace freshet
