#pragma once

#include <concepts>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <freshet/topology/function_operators.hpp>
#include <freshet/topology/topology.hpp>

namespace freshet {

/// A component's default stream, as `"orders"`, or a named one, as `{"orders", "refunds"}`.
struct StreamRef {
  template <std::convertible_to<std::string_view> Name>
  StreamRef(const Name& component_name,  // NOLINT(*-explicit-*, *-pass-by-value)
            std::string_view stream_name = default_stream)
      : component{component_name}, stream{stream_name} {}

  std::string component;
  std::string stream;
};

/// A spout that is being declared.
class SpoutSpec {
 public:
  SpoutSpec& parallelism(std::size_t tasks);
  /// Puts all of its tasks on that worker, such as the host that has the file. A run in one process
  /// ignores it.
  SpoutSpec& worker(std::size_t index);

 private:
  friend class TopologyBuilder;
  std::string name_;
  std::size_t parallelism_ = 1;
  std::optional<std::size_t> worker_;
  std::function<std::unique_ptr<Spout>()> make_;
};

/// A bolt that is being declared. It may subscribe to any number of streams.
class BoltSpec {
 public:
  BoltSpec& parallelism(std::size_t tasks);
  /// As `SpoutSpec::worker`.
  BoltSpec& worker(std::size_t index);

  /// Subscribes with the grouping that the bolt asks for, which is the safe one.
  BoltSpec& from(StreamRef source);
  BoltSpec& from(StreamRef source, Grouping grouping);
  BoltSpec& shuffle_grouping(StreamRef source);
  BoltSpec& local_or_shuffle_grouping(StreamRef source);
  BoltSpec& fields_grouping(StreamRef source, Fields fields);
  BoltSpec& partial_key_grouping(StreamRef source, Fields fields);
  BoltSpec& all_grouping(StreamRef source);
  BoltSpec& global_grouping(StreamRef source);
  BoltSpec& direct_grouping(StreamRef source);
  template <std::derived_from<CustomGrouping> Custom>
  BoltSpec& custom_grouping(StreamRef source, const Custom& grouping) {
    return from(std::move(source), {.kind = Grouping::Kind::custom, .make_custom = [grouping] {
                                      return std::make_unique<Custom>(grouping);
                                    }});
  }

  /// Says that the order in which this bolt gets records does not matter.
  BoltSpec& unordered();
  /// Keeps the bolt from being chained to its sender, so that the two work side by side.
  BoltSpec& own_thread();

 private:
  friend class TopologyBuilder;
  std::string name_;
  std::size_t parallelism_ = 1;
  std::optional<std::size_t> worker_;
  std::function<std::unique_ptr<Bolt>()> make_;
  std::vector<std::pair<StreamRef, std::optional<Grouping>>> sources_;
  bool unordered_ = false;
  bool own_thread_ = false;
};

/// Declares a topology. Each task constructs its own spout or bolt from copies of the arguments.
class TopologyBuilder {
 public:
  template <std::derived_from<Spout> Type, class... Args>
  SpoutSpec& spout(std::string name, Args... arguments) {
    return add_spout(std::move(name), [... arguments = std::move(arguments)] {
      return std::make_unique<Type>(Args(arguments)...);
    });
  }

  /// A spout from a function `Next(SpoutEmitter&)`.
  template <std::invocable<SpoutEmitter&> Function>
  SpoutSpec& spout(std::string name, Fields fields, Function next) {
    return spout<FunctionSpout<Function>>(std::move(name), std::move(fields), std::move(next));
  }

  template <std::derived_from<Bolt> Type, class... Args>
  BoltSpec& bolt(std::string name, Args... arguments) {
    return add_bolt(std::move(name), [... arguments = std::move(arguments)] {
      return std::make_unique<Type>(Args(arguments)...);
    });
  }

  /// A bolt from a function `void(const Tuple&, Emitter&)` that emits `fields`.
  template <BoltFunction Function>
  BoltSpec& bolt(std::string name, Fields fields, Function execute) {
    return bolt<FunctionBolt<Function>>(std::move(name), std::move(fields), std::move(execute));
  }

  /// A bolt from a function `void(const Tuple&)`.
  template <BoltFunction Function>
  BoltSpec& bolt(std::string name, Function execute) {
    return bolt(std::move(name), Fields{}, std::move(execute));
  }

  SpoutSpec& add_spout(std::string name, std::function<std::unique_ptr<Spout>()> make);
  BoltSpec& add_bolt(std::string name, std::function<std::unique_ptr<Bolt>()> make);

  /// Throws `ConfigError`, naming the fix, for a topology that cannot work. The name defaults to
  /// the program's.
  [[nodiscard]] Topology build(std::string name = {}) const;

 private:
  void check_names() const;
  void add_to(Topology& topology, const BoltSpec& bolt, std::vector<std::string>& path) const;

  std::deque<SpoutSpec> spouts_;
  std::deque<BoltSpec> bolts_;
};

}  // namespace freshet
