#include <freshet/runtime/router.hpp>

#include <algorithm>
#include <format>
#include <numeric>
#include <ranges>

#include <freshet/runtime/bolt_task.hpp>

namespace freshet::runtime {
namespace {

using Kind = Grouping::Kind;

std::uint64_t hash_of(Values values, const std::vector<std::size_t>& fields) {
  std::uint64_t hash = 0;
  for (const std::size_t field : fields) hash = values[field].hash(hash);
  return hash;
}

/// Maps 32 bits of a hash evenly onto `tasks`, without a division.
std::size_t spread(std::uint64_t hash, std::size_t tasks) {
  return ((hash & 0xffff'ffffU) * tasks) >> 32U;
}

}  // namespace

void Router::connect() {
  const Plan& plan = executor_.plan();
  const std::vector<Topology::Component>& components = plan.topology().components;
  routes_.resize(plan.component_of(sender_).outputs.size());
  for (std::size_t bolt = 0; bolt < components.size(); ++bolt) {
    for (std::size_t input = 0; input < components[bolt].edges.size(); ++input) {
      if (components[bolt].edges[input].from == plan.tasks()[sender_].component) {
        add_route(bolt, input);
      }
    }
  }
  const auto may_meet = [&](const Route& route) { return plan.leads_to_a_meeting(route.bolt); };
  for (std::vector<Route>& fork : routes_) {
    if (std::ranges::count_if(fork, may_meet) < 2) continue;
    for (std::size_t branch = 0; Route& route : fork | std::views::filter(may_meet)) {
      route.branch = branch++;
      route.plain = false;
    }
  }
  if (const std::vector<Route>& routes = routes_.front(); routes.size() == 1 && routes[0].plain) {
    only_receiver_ = routes[0].receivers.front();
    only_input_ = routes[0].input;
  }
}

void Router::add_route(std::size_t bolt, std::size_t input) {
  const Plan& plan = executor_.plan();
  const Topology::Component& component = plan.topology().components[bolt];
  const auto& [schema, grouping] = component.inputs.subscriptions[input];
  Route route{.input = static_cast<std::uint32_t>(input), .kind = grouping.kind, .bolt = bolt};
  const std::vector<TaskId> receivers = plan.receivers(sender_, bolt, input);
  const auto is_local = [&](TaskId task) {
    return plan.worker_of(task) == plan.worker_of(sender_);
  };
  const bool only_local =
      grouping.kind == Kind::local_or_shuffle && std::ranges::any_of(receivers, is_local);
  for (const TaskId task : receivers) {
    if (only_local && !is_local(task)) {
      // It gets no tuples, but waits for this task's flush and end like any other receiver.
      bystanders_.push_back({.outbox = &executor_.outbox(sender_, task), .task = task});
      continue;
    }
    BoltTask* const chained = executor_.bolt(task);
    route.receivers.push_back(
        {.chained = chained,
         .outbox = chained != nullptr ? nullptr : &executor_.outbox(sender_, task),
         .task = task});
  }
  const bool no_choice = route.receivers.size() == 1 && grouping.kind != Kind::direct &&
                         (grouping.kind != Kind::custom || grouping.keyed);
  if (no_choice) route.kind = Kind::global;
  route.plain = route.kind == Kind::global;
  for (const std::string& field : grouping.fields) {
    route.key_fields.push_back(schema->fields.position(field).value_or(0));
  }
  if (route.kind == Kind::custom) route.custom = grouping.make_custom();
  route.turn = plan.tasks()[sender_].index % route.receivers.size();
  route.loads.resize(route.receivers.size());
  routes_[component.edges[input].stream].push_back(std::move(route));
}

void Router::route_to_all(std::size_t stream, const Tuple& tuple, Values values, Claim& claim,
                          std::size_t task) {
  for (Route& route : routes_[stream]) {
    if (!route.plain) {
      distribute(route, tuple, values, claim, task);
    } else if (const Receiver receiver = route.receivers.front(); receiver.chained != nullptr) {
      receiver.chained->execute(tuple, claim);
    } else {
      receiver.outbox->append(route.input, values, tuple.origin(), claim);
    }
  }
}

[[gnu::always_inline]] inline void Router::distribute(Route& route, const Tuple& tuple,
                                                      Values values, Claim& claim,
                                                      std::size_t task) {
  const bool to_one = route.kind != Kind::all && route.kind != Kind::custom;
  if (route.kind == Kind::direct && task == any_task)
    check_direct(0, {});  // a plain emit, unchecked so far
  if (to_one) route.chosen.front() = choose_one(route, values, task);
  if (to_one && !route.branch && route.receivers.front().outbox != nullptr) {
    Outbox& outbox = *route.receivers[route.chosen.front()].outbox;
    return outbox.append(route.input, values, tuple.origin(), claim);
  }

  // Copies of a tuple that can meet again get ordinals of their own, or their ids would clash.
  Origin origin = tuple.origin();
  if (route.branch) origin.ordinal = origin.ordinal.child(*route.branch);
  const auto deliver = [&](std::size_t index) {
    const Receiver receiver = route.receivers[index];
    if (receiver.chained != nullptr) {
      receiver.chained->execute(Tuple{tuple.schema(), values.data(), origin, sender_}, claim);
    } else {
      receiver.outbox->append(route.input, values, origin, claim);
    }
  };
  if (to_one) return deliver(route.chosen.front());
  choose_many(route, tuple, claim);
  const Ordinal shared = origin.ordinal;
  for (std::size_t copy = 0; copy < route.chosen.size(); ++copy) {
    if (route.chosen.size() > 1) origin.ordinal = shared.child(copy);
    deliver(route.chosen[copy]);
  }
}

inline std::size_t Router::choose_one(Route& route, Values values, std::size_t task) {
  const std::size_t tasks = route.receivers.size();
  switch (route.kind) {
    case Kind::global:
    case Kind::direct:
      return task == any_task ? 0 : task;
    case Kind::fields:
      return spread(hash_of(values, route.key_fields), tasks);
    case Kind::partial_key: {
      const std::uint64_t hash = hash_of(values, route.key_fields);
      const std::size_t first = spread(hash, tasks);
      const std::size_t second = (first + 1 + spread(hash >> 32U, tasks - 1)) % tasks;
      const std::size_t choice = route.loads[second] < route.loads[first] ? second : first;
      ++route.loads[choice];
      return choice;
    }
    default:
      return std::exchange(route.turn, route.turn + 1 == tasks ? 0 : route.turn + 1);
  }
}

void Router::choose_many(Route& route, const Tuple& tuple, Claim& claim) {
  const std::size_t tasks = route.receivers.size();
  if (route.kind == Kind::all) {
    route.chosen.resize(tasks);
    std::ranges::iota(route.chosen, std::size_t{0});
    return;
  }
  try {
    route.chosen.clear();
    route.custom->choose(tuple, tasks, route.chosen);
    for (const std::size_t index : route.chosen) {
      if (index < tasks) continue;
      throw ConfigError{
          std::format("its grouping chose task {}, but there are only {}", index, tasks)};
    }
  } catch (...) {
    route.chosen.clear();
    executor_.fail_tuple(executor_.plan().task_of(route.bolt, 0), tuple, claim,
                         std::current_exception());
  }
}

std::vector<TaskId> Router::last_receivers(std::size_t stream) const {
  std::vector<TaskId> tasks;
  for (const Route& route : routes_[stream]) {
    for (const std::size_t index : route.chosen) tasks.push_back(route.receivers[index].task);
  }
  return tasks;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain is long
bool Router::is_held_up() const {
  for (const Route& route : routes_ | std::views::join) {
    for (const Receiver receiver : route.receivers) {
      const BoltTask* const chained = receiver.chained;
      if (chained != nullptr ? chained->is_full() || chained->is_held_up()
                             : receiver.outbox->has_backlog()) {
        return true;
      }
    }
  }
  return false;
}

void Router::check_direct(std::size_t stream, std::optional<std::size_t> task) const {
  for (const Route& route : routes_[stream]) {
    const std::string& bolt = executor_.plan().topology().components[route.bolt].name;
    if (task.has_value() != (route.kind == Kind::direct)) {
      throw ConfigError{
          task ? std::format(R"(an emit names a task, but "{}" does not use direct_grouping)", bolt)
               : std::format(R"("{}" uses direct_grouping, so each emit must name a task)", bolt)};
    }
    if (task && *task >= route.receivers.size()) {
      throw ConfigError{std::format(R"(an emit names task {}, but "{}" has only {})", *task, bolt,
                                    route.receivers.size())};
    }
  }
}

void Router::broadcast(const wire::Control& control, std::optional<std::size_t> stream) {
  std::vector<Receiver> receivers;
  const auto add = [&](Receiver receiver) {
    if (!std::ranges::contains(receivers, receiver)) receivers.push_back(receiver);
  };
  if (!stream) std::ranges::for_each(bystanders_, add);
  for (std::size_t position = 0; position < routes_.size(); ++position) {
    if (stream.value_or(position) != position) continue;
    for (const Route& route : routes_[position]) std::ranges::for_each(route.receivers, add);
  }
  for (const Receiver receiver : receivers) {
    if (receiver.chained != nullptr) {
      receiver.chained->on_control(sender_, control);
    } else {
      receiver.outbox->send(control);
    }
  }
}

void Router::broadcast(wire::Control::Kind kind, std::optional<std::size_t> stream) {
  wire::Control control;
  control.set_kind(kind);
  broadcast(control, stream);
}

}  // namespace freshet::runtime
