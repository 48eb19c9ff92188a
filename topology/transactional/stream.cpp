#include <freshet/topology/transactional/stream.hpp>

#include <algorithm>
#include <format>
#include <set>

#include <freshet/topology/transactional/aggregator.hpp>
#include <freshet/topology/transactional/commit_signal.hpp>
#include <freshet/topology/transactional/coordinator.hpp>
#include <freshet/topology/transactional/members_bolt.hpp>
#include <freshet/topology/transactional/query_bolt.hpp>
#include <freshet/topology/transactional/state_bolt.hpp>

namespace freshet {

using namespace transactional;

namespace {

/// Puts the input's values before those that a function emits.
class Appender final : public Collector {
 public:
  Appender(const Tuple& input, Emitter& out, std::vector<Value>& scratch)
      : input_{input}, out_{out}, values_{scratch} {}

  void emit(Values values) override {
    values_.clear();
    for (std::size_t at = 0; at < input_.size(); ++at) values_.push_back(input_[at]);
    values_.append_range(values);
    out_.emit(values_);
  }

 private:
  const Tuple& input_;
  Emitter& out_;
  std::vector<Value>& values_;
};

/// Shows a state's grouping the tuples as the state will see them.
class ProjectedGrouping final : public CustomGrouping {
 public:
  ProjectedGrouping(Projection projection, std::unique_ptr<CustomGrouping> inner)
      : projection_{std::move(projection)}, inner_{std::move(inner)} {}

  void choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) override {
    inner_->choose({projection_.schema(), projection_.of(tuple).data(), tuple.origin()}, tasks,
                   chosen);
  }

 private:
  Projection projection_;
  std::unique_ptr<CustomGrouping> inner_;
};

Grouping projected(Grouping grouping, const Projection& projection) {
  if (!grouping.make_custom) return grouping;
  grouping.make_custom = [projection, make = std::move(grouping.make_custom)] {
    return std::make_unique<ProjectedGrouping>(projection, make());
  };
  return grouping;
}

/// "orders.filter", then "orders.filter2".
std::string name_step(StreamPlan& plan, std::string_view kind) {
  const auto nth = std::ranges::count(plan.steps, kind) + 1;
  plan.steps.emplace_back(kind);
  return std::format("{}.{}{}", plan.spout, kind, nth == 1 ? "" : std::to_string(nth));
}

Fields joined(Fields fields, const Fields& added) {
  fields.append_range(added);
  return fields;
}

/// The component at `last`, and all that lead to it.
std::set<std::size_t> ancestry_of(const Topology& topology, std::size_t last) {
  std::set<std::size_t> found{last};
  for (std::size_t at = last; at > 0; --at) {
    if (!found.contains(at)) continue;
    for (const Topology::Edge& edge : topology.components[at].edges) found.insert(edge.from);
  }
  return found;
}

}  // namespace

void transactional::throw_wrong_state() {
  throw ConfigError{
      "the factory makes another type of state than this step needs: an updater takes the type "
      "that it names, and aggregates and queries take a MapState"};
}

Stream::Stream(std::shared_ptr<StreamPlan> plan, StreamRef ref, Fields fields)
    : plan_{std::move(plan)},
      ref_{std::move(ref)},
      fields_{std::move(fields)},
      parallelism_{plan_->options.parallelism} {}

Stream Stream::from(TopologyBuilder& builder, std::string name, StreamOptions options,
                    std::function<std::unique_ptr<Spout>()> make_spout) {
  if (options.batch_records == 0 || options.batch_interval.count() <= 0) {
    throw ConfigError{"batch_records and batch_interval must be more than zero"};
  }
  const auto plan = std::make_shared<StreamPlan>(StreamPlan{.builder = &builder,
                                                            .spout = name,
                                                            .options = std::move(options),
                                                            .make_spout = std::move(make_spout)});
  SpoutSpec& spout =
      builder.add_spout(std::move(name), [plan] { return std::make_unique<Coordinator>(plan); });
  if (plan->options.worker) spout.worker(*plan->options.worker);
  return {plan, plan->spout, Coordinator{plan}.declare().fields};
}

Stream Stream::at(StreamRef source) const {
  const Topology topology = plan_->builder->build();
  const auto& components = topology.components;
  const auto found = std::ranges::find(components, source.component, &Topology::Component::name);
  const auto stream =
      found == components.end() ? std::nullopt : found->outputs.position(source.stream);
  if (!stream || source.stream == dead_letter_stream) {
    throw ConfigError{std::format(R"("{}" has no stream "{}" of records: declare it before at())",
                                  source.component, source.stream)};
  }
  Stream result{plan_, std::move(source), found->outputs.schema(*stream).fields};
  result.parallelism_ = parallelism_;
  for (const std::size_t above :
       ancestry_of(topology, static_cast<std::size_t>(found - components.begin()))) {
    const Topology::Component& component = components[above];
    if (component.is_spout() && component.name != plan_->spout) {
      throw ConfigError{std::format(
          R"(spout "{}" leads to "{}", but only records of "{}" belong to the stream's batches)",
          component.name, found->name, plan_->spout)};
    }
    if (std::ranges::contains(plan_->states, component.name, &StreamPlan::Persisted::component)) {
      result.after_commit_ = true;
    }
  }
  return result;
}

Stream Stream::parallelism(std::size_t tasks) const {
  Stream result = *this;
  result.parallelism_ = tasks;
  return result;
}

Stream Stream::after(const std::string& component, Fields fields) const {
  Stream result = *this;
  result.ref_ = StreamRef{component};
  result.fields_ = std::move(fields);
  result.key_.clear();
  return result;
}

void Stream::require(const Fields& needed, std::string_view step) const {
  for (const std::string& field : needed) {
    if (fields_.position(field)) continue;
    throw ConfigError{std::format(R"({} needs the field "{}", but "{}" emits {})", step, field,
                                  ref_.component, fields_.to_string())};
  }
}

template <class Function>
Stream Stream::add_step(std::string_view kind, const Fields& outputs, Function function) const {
  if (!key_.empty()) {
    throw ConfigError{
        std::format("group_by must come right before a state: move it after {}", kind)};
  }
  const std::string name = name_step(*plan_, kind);
  if constexpr (std::invocable<Function>) {  // it makes a bolt
    plan_->builder->add_bolt(name, std::move(function)).parallelism(parallelism_).from(ref_);
  } else {
    plan_->builder->bolt(name, outputs, std::move(function)).parallelism(parallelism_).from(ref_);
  }
  return after(name, outputs);
}

Stream Stream::each(const Fields& added,
                    std::function<void(const Tuple&, Collector&)> function) const {
  return add_step("each", joined(fields_, added),
                  [function = std::move(function), scratch = std::vector<Value>{}](
                      const Tuple& input, Emitter& out) mutable {
                    Appender appender{input, out, scratch};
                    function(input, appender);
                  });
}

Stream Stream::filter(std::function<bool(const Tuple&)> keep) const {
  return add_step("filter", fields_,
                  [keep = std::move(keep), scratch = std::vector<Value>{}](const Tuple& input,
                                                                           Emitter& out) mutable {
                    if (keep(input)) Appender{input, out, scratch}.emit({});
                  });
}

Stream Stream::members_of(const std::string& field, const Fields& paths) const {
  require({field}, "members_of");
  return add_step("members", paths,
                  [field, paths] { return std::make_unique<MembersBolt>(field, paths); });
}

Stream Stream::group_by(Fields key) const {
  if (key.empty()) throw ConfigError{"group_by needs a field: name some of " + fields_.to_string()};
  require(key, "group_by");
  Stream result = *this;
  result.key_ = std::move(key);
  return result;
}

PersistedState Stream::persist(MakeFactory factory, StateUse::Kind kind, Fields fields,
                               Update update, Fields new_fields) const {
  if (after_commit_) {
    throw ConfigError{
        "new values come during a commit, too late to be part of its batch: subscribe an ordinary "
        "bolt to them, or persist the stream itself"};
  }
  const bool aggregates = kind == StateUse::Kind::aggregate;
  require(fields, aggregates ? "persistent_aggregate" : "partition_persist");
  const std::unique_ptr<StateFactory> prototype = factory();
  StreamPlan::Persisted state{
      .component = name_step(*plan_, aggregates ? "aggregate" : "persist"),
      .name = prototype->name(),
      .definition =
          aggregates ? std::format("{} by {}", new_fields.to_string(), key_.to_string()) : "",
      .make_factory = factory};
  for (const StreamPlan::Persisted& other : plan_->states) {
    if (other.name != state.name || (!aggregates && other.definition.empty())) continue;
    throw ConfigError{std::format(
        R"(two steps would write to "{}", and aggregates need it to themselves: list all of them )"
        "in one persistent_aggregate, or use another state",
        state.name)};
  }

  const Schema& input = Schema::intern(
      {.component = ref_.component, .stream = ref_.stream, .fields = std::move(fields)});
  const Projection projection{fields_, input};
  const Grouping grouping = aggregates || !key_.empty()
                                ? GroupKey{fields_, key_}.grouping()
                                : projected(prototype->grouping(), projection);
  if (!aggregates && !key_.empty() && parallelism_ > 1 && prototype->grouping().is_keyed()) {
    throw ConfigError{std::format(
        R"(grouped by {}, the {} tasks of "{}" could race for one document: remove group_by, so )"
        "that the state groups by its own key, or put parallelism(1) before it",
        key_.to_string(), parallelism_, state.component)};
  }
  plan_->builder
      ->bolt<StateBolt>(state.component, factory,
                        StateUse{.kind = kind, .input = &input, .key = key_}, projection,
                        std::move(update), new_fields)
      .parallelism(parallelism_)
      .from(ref_, grouping)
      .all_grouping({plan_->spout, CommitSignal::stream});

  Stream new_values = after(state.component, std::move(new_fields));
  new_values.after_commit_ = true;
  plan_->states.push_back(std::move(state));
  return {std::move(new_values), std::move(factory)};
}

PersistedState Stream::aggregate(MakeFactory factory, std::vector<Aggregate> aggregates) const {
  const Aggregator aggregator{key_, std::move(aggregates)};
  return persist(std::move(factory), StateUse::Kind::aggregate, aggregator.inputs(),
                 update_by(aggregator), aggregator.outputs());
}

Stream Stream::state_query(const PersistedState& state, Fields key, std::string name) const {
  require(key, "state_query");
  const Schema& input =
      Schema::intern({.component = ref_.component, .stream = ref_.stream, .fields = fields_});
  const std::string component = name_step(*plan_, "query");
  Fields outputs = joined(fields_, {std::move(name)});
  plan_->builder
      ->bolt<QueryBolt>(
          component, state.factory_,
          StateUse{.kind = StateUse::Kind::query, .input = &input, .key = std::move(key)}, outputs)
      .parallelism(parallelism_)
      .from(ref_);
  return after(component, std::move(outputs));
}

}  // namespace freshet
