#include <freshet/topology/topology_builder.hpp>

#include <algorithm>
#include <cerrno>
#include <format>

#include <freshet/topology/order_analysis.hpp>

namespace freshet {
namespace {

using Kind = Grouping::Kind;

constexpr std::size_t max_parallelism = 256;

std::size_t checked_parallelism(const std::string& name, std::size_t tasks) {
  if (tasks < 1 || tasks > max_parallelism) {
    throw ConfigError{std::format(R"("{}" has a parallelism of {}: choose from 1 to {})", name,
                                  tasks, max_parallelism)};
  }
  return tasks;
}

std::optional<std::size_t> position_of(const Topology& topology, const std::string& name) {
  const auto found = std::ranges::find(topology.components, name, &Topology::Component::name);
  if (found == topology.components.end()) return std::nullopt;
  return static_cast<std::size_t>(found - topology.components.begin());
}

void check_grouping(const std::string& bolt, const Grouping& grouping, const Schema& schema) {
  if ((grouping.kind == Kind::fields || grouping.kind == Kind::partial_key) &&
      grouping.fields.empty()) {
    throw ConfigError{std::format(R"(bolt "{}" groups by no field: name some of {})", bolt,
                                  schema.fields.to_string())};
  }
  if (grouping.kind == Kind::custom && !grouping.make_custom) {
    throw ConfigError{std::format(R"(bolt "{}" has a custom grouping without make_custom)", bolt)};
  }
  for (const std::string& field : grouping.fields) {
    if (!schema.fields.position(field)) {
      throw ConfigError{std::format(R"(bolt "{}" groups by "{}", but "{}" emits {})", bolt, field,
                                    schema.component, schema.fields.to_string())};
    }
  }
}

/// A sender either names the receiver of a stream's tuples or does not, so all must agree.
void check_direct(const Topology& topology, const std::string& bolt, const Grouping& grouping,
                  const Schema& schema) {
  for (const Topology::Component& other : topology.components) {
    for (const BoltInputs::Subscription& subscription : other.inputs.subscriptions) {
      if (subscription.schema == &schema &&
          (subscription.grouping.kind == Kind::direct) != (grouping.kind == Kind::direct)) {
        throw ConfigError{std::format(
            R"(only one of "{}" and "{}" takes stream "{}" of "{}" by direct grouping: )"
            "declare a separate stream for it",
            other.name, bolt, schema.stream, schema.component)};
      }
    }
  }
}

void subscribe(const Topology& topology, Topology::Component& bolt, std::size_t from,
               const std::string& stream, Grouping grouping) {
  const Topology::Component& sender = topology.components[from];
  const std::optional<std::size_t> position = sender.outputs.position(stream);
  if (!position) {
    throw ConfigError{std::format(R"(bolt "{}" reads stream "{}", but "{}" declares only {})",
                                  bolt.name, stream, sender.name,
                                  sender.outputs.names().to_string())};
  }
  const Schema& schema = sender.outputs.schema(*position);
  if (schema.fields.empty()) {
    throw ConfigError{std::format(
        R"(bolt "{}" reads stream "{}" of "{}", which has no fields: declare them on "{}")",
        bolt.name, stream, sender.name, sender.name)};
  }
  if (std::ranges::contains(bolt.inputs.subscriptions, &schema,
                            &BoltInputs::Subscription::schema)) {
    throw ConfigError{std::format(R"(bolt "{}" reads stream "{}" of "{}" twice: keep one grouping)",
                                  bolt.name, stream, sender.name)};
  }
  check_grouping(bolt.name, grouping, schema);
  check_direct(topology, bolt.name, grouping, schema);
  bolt.edges.push_back({.from = from, .stream = *position});
  bolt.inputs.subscriptions.push_back({.schema = &schema, .grouping = std::move(grouping)});
}

}  // namespace

SpoutSpec& SpoutSpec::parallelism(std::size_t tasks) {
  parallelism_ = tasks;
  return *this;
}

SpoutSpec& SpoutSpec::worker(std::size_t index) {
  worker_ = index;
  return *this;
}

BoltSpec& BoltSpec::worker(std::size_t index) {
  worker_ = index;
  return *this;
}

BoltSpec& BoltSpec::parallelism(std::size_t tasks) {
  parallelism_ = tasks;
  return *this;
}

BoltSpec& BoltSpec::from(StreamRef source) {
  sources_.emplace_back(std::move(source), std::nullopt);
  return *this;
}

BoltSpec& BoltSpec::from(StreamRef source, Grouping grouping) {
  sources_.emplace_back(std::move(source), std::move(grouping));
  return *this;
}

BoltSpec& BoltSpec::shuffle_grouping(StreamRef source) {
  return from(std::move(source), {.kind = Kind::shuffle});
}

BoltSpec& BoltSpec::local_or_shuffle_grouping(StreamRef source) {
  return from(std::move(source), {.kind = Kind::local_or_shuffle});
}

BoltSpec& BoltSpec::fields_grouping(StreamRef source, Fields fields) {
  return from(std::move(source), {.kind = Kind::fields, .fields = std::move(fields)});
}

BoltSpec& BoltSpec::partial_key_grouping(StreamRef source, Fields fields) {
  return from(std::move(source), {.kind = Kind::partial_key, .fields = std::move(fields)});
}

BoltSpec& BoltSpec::all_grouping(StreamRef source) {
  return from(std::move(source), {.kind = Kind::all});
}

BoltSpec& BoltSpec::global_grouping(StreamRef source) {
  return from(std::move(source), {.kind = Kind::global});
}

BoltSpec& BoltSpec::direct_grouping(StreamRef source) {
  return from(std::move(source), {.kind = Kind::direct});
}

BoltSpec& BoltSpec::unordered() {
  unordered_ = true;
  return *this;
}

BoltSpec& BoltSpec::own_thread() {
  own_thread_ = true;
  return *this;
}

SpoutSpec& TopologyBuilder::add_spout(std::string name,
                                      std::function<std::unique_ptr<Spout>()> make) {
  SpoutSpec& spec = spouts_.emplace_back();
  spec.name_ = std::move(name);
  spec.make_ = std::move(make);
  return spec;
}

BoltSpec& TopologyBuilder::add_bolt(std::string name, std::function<std::unique_ptr<Bolt>()> make) {
  BoltSpec& spec = bolts_.emplace_back();
  spec.name_ = std::move(name);
  spec.make_ = std::move(make);
  return spec;
}

Topology TopologyBuilder::build(std::string name) const {
  check_names();
  Topology topology{.name = name.empty() ? program_invocation_short_name : std::move(name)};
  for (const SpoutSpec& spout : spouts_) {
    SpoutDeclaration declared = spout.make_()->declare();
    const Fields letter_fields{"key",    "source",   "place",    "component",
                               "reason", "original", "truncated"};
    if (!declared.streams.emplace(dead_letter_stream, letter_fields).second) {
      throw ConfigError{std::format(R"(spout "{}" declares the built-in stream "{}": rename it)",
                                    spout.name_, dead_letter_stream)};
    }
    topology.components.push_back(
        {.name = spout.name_,
         .parallelism = checked_parallelism(spout.name_, spout.parallelism_),
         .worker = spout.worker_,
         .outputs = {spout.name_, declared.fields, declared.streams},
         .make_spout = spout.make_,
         .replay = declared.replay});
  }
  std::vector<std::string> path;
  for (const BoltSpec& bolt : bolts_) add_to(topology, bolt, path);
  return topology;
}

void TopologyBuilder::check_names() const {
  if (spouts_.empty()) throw ConfigError{"the topology has no spout: add one with spout()"};
  Fields names;
  for (const SpoutSpec& spout : spouts_) names.push_back(spout.name_);
  for (const BoltSpec& bolt : bolts_) names.push_back(bolt.name_);
  for (const std::string& name : names) {
    if (name.empty()) throw ConfigError{"a component has an empty name: give it one"};
    if (std::ranges::count(names, name) > 1) {
      throw ConfigError{std::format(R"(two components are named "{}": rename one)", name)};
    }
  }
  for (const BoltSpec& bolt : bolts_) {
    if (bolt.sources_.empty()) {
      throw ConfigError{
          std::format(R"(bolt "{}" has no input: subscribe it with from())", bolt.name_)};
    }
    for (const auto& [source, grouping] : bolt.sources_) {
      if (names.position(source.component)) continue;
      throw ConfigError{std::format(R"(bolt "{}" reads from "{}", but the components are {})",
                                    bolt.name_, source.component, names.to_string())};
    }
  }
}

/// Adds `bolt` after the bolts that it reads from. `path` holds the bolts that are waiting for it.
void TopologyBuilder::add_to(Topology& topology, const BoltSpec& bolt,
                             std::vector<std::string>& path) const {
  if (position_of(topology, bolt.name_)) return;
  if (const auto start = std::ranges::find(path, bolt.name_); start != path.end()) {
    throw ConfigError{std::format(
        "the bolts {} form a cycle, which back-pressure would deadlock: remove a subscription",
        Fields{std::vector(start, path.end())}.to_string())};
  }
  const std::unique_ptr<Bolt> prototype = bolt.make_();
  BoltDeclaration declared = prototype->declare();
  const std::size_t tasks = checked_parallelism(bolt.name_, bolt.parallelism_);
  Topology::Component component{
      .name = bolt.name_,
      .parallelism = tasks,
      .worker = bolt.worker_,
      .outputs = {bolt.name_, declared.fields, declared.streams},
      .make_bolt = bolt.make_,
      .inputs = {.bolt = bolt.name_, .parallelism = tasks, .unordered = bolt.unordered_},
      .target = std::move(declared.target),
      .own_thread = bolt.own_thread_};

  path.push_back(bolt.name_);
  for (const auto& [source, grouping] : bolt.sources_) {
    const auto sender = std::ranges::find(bolts_, source.component, &BoltSpec::name_);
    if (sender != bolts_.end()) add_to(topology, *sender, path);
    if (const auto from = position_of(topology, source.component)) {
      subscribe(topology, component, *from, source.stream, grouping.value_or(declared.grouping));
    }
  }
  path.pop_back();

  topology.components.push_back(std::move(component));
  find_order_of_last(topology);
  prototype->check(topology.components.back().inputs);
}

}  // namespace freshet
