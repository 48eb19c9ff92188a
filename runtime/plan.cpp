#include <freshet/runtime/plan.hpp>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace freshet::runtime {

Plan::Plan(Topology topology, std::size_t workers)
    : topology_{std::move(topology)}, workers_{workers} {
  const std::size_t components = topology_.components.size();
  for (std::size_t component = 0; component < components; ++component) {
    add_tasks(component);
    std::vector<bool> above(components);
    above[component] = true;
    for (const Topology::Edge& edge : topology_.components[component].edges) {
      for (std::size_t other = 0; other < component; ++other) {
        if (reaches(other, edge.from)) above[other] = true;
      }
    }
    above_.push_back(std::move(above));
  }
  place_chains();
  find_senders();
}

void Plan::add_tasks(std::size_t component) {
  const Topology::Component& declared = topology_.components[component];
  if (workers_ > 1 && declared.worker >= workers_) {
    throw ConfigError{
        std::format(R"("{}" is pinned to worker {}, but --workers lists only 0 to {})",
                    declared.name, *declared.worker, workers_ - 1)};
  }
  first_task_.push_back(tasks_.size());
  for (std::size_t index = 0; index < declared.parallelism; ++index) {
    const std::size_t chain = is_chained(declared)
                                  ? tasks_[task_of(declared.edges.front().from, index)].chain
                                  : chains_.size();
    if (chain == chains_.size()) chains_.emplace_back();
    chains_[chain].push_back(task_of(component, index));
    tasks_.push_back({.component = component, .index = index, .chain = chain});
  }
}

std::optional<std::size_t> Plan::pin_of(const std::vector<TaskId>& chain) const {
  for (const TaskId task : chain) {
    if (workers_ > 1 && component_of(task).worker) return component_of(task).worker;
  }
  return std::nullopt;
}

void Plan::place_chains() {
  placement_.resize(chains_.size());
  std::vector<std::size_t> tasks(workers_);
  // By component and worker. Spreading each component comes first: its tasks do the same work.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> siblings;
  for (const bool pinned : {true, false}) {
    for (std::size_t chain = 0; chain < chains_.size(); ++chain) {
      const std::optional<std::size_t> pin = pin_of(chains_[chain]);
      if (pin.has_value() != pinned) continue;
      const std::size_t head = tasks_[chains_[chain].front()].component;
      const std::size_t worker =
          pin.value_or(std::ranges::min(std::views::iota(0UZ, workers_), {}, [&](std::size_t at) {
            return std::pair{siblings[{head, at}], tasks[at]};
          }));
      placement_[chain] = worker;
      ++siblings[{head, worker}];
      tasks[worker] += chains_[chain].size();
    }
  }
}

void Plan::find_senders() {
  std::vector<std::set<TaskId>> senders(tasks_.size());
  for (std::size_t bolt = 0; bolt < topology_.components.size(); ++bolt) {
    const std::vector<Topology::Edge>& edges = topology_.components[bolt].edges;
    for (std::size_t input = 0; input < edges.size(); ++input) {
      const std::size_t from = edges[input].from;
      for (std::size_t index = 0; index < topology_.components[from].parallelism; ++index) {
        const TaskId sender = task_of(from, index);
        for (const TaskId receiver : receivers(sender, bolt, input))
          senders[receiver].insert(sender);
      }
    }
  }
  for (const std::set<TaskId>& some : senders) senders_.emplace_back(some.begin(), some.end());
}

std::vector<std::size_t> Plan::chains_of(std::size_t worker) const {
  return std::views::iota(0UZ, chains_.size()) |
         std::views::filter([&](std::size_t chain) { return placement_[chain] == worker; }) |
         std::ranges::to<std::vector>();
}

bool Plan::is_source_for(TaskId task, std::size_t worker) const {
  return component_of(task).is_spout() && std::ranges::any_of(tasks_, [&](const Task& other) {
           return placement_[other.chain] == worker &&

                  reaches(tasks_[task].component, other.component);
         });
}

bool Plan::carries_letters(const Topology::Edge& edge) const {
  const Topology::Component& sender = topology_.components[edge.from];
  return sender.is_spout() && sender.outputs.schema(edge.stream).stream == dead_letter_stream;
}

bool Plan::is_chained(const Topology::Component& bolt) const {
  if (bolt.own_thread || bolt.edges.size() != 1 || !topology_.is_one_to_one(bolt, 0) ||
      carries_letters(bolt.edges.front())) {
    return false;
  }
  // A pin moves the pinned component, and those chained below it, but none above.
  const std::size_t chain_above = tasks_[task_of(bolt.edges.front().from, 0)].chain;
  if (workers_ > 1 && bolt.worker && bolt.worker != pin_of(chains_[chain_above])) return false;
  // The branches of a fork each get a thread, so that they work side by side.
  const auto is_rival = [&](const Topology::Edge& edge) {
    return edge.from == bolt.edges.front().from && !carries_letters(edge);
  };
  return std::ranges::none_of(topology_.components, [&](const Topology::Component& other) {
    return &other != &bolt && std::ranges::any_of(other.edges, is_rival);
  });
}

std::string Plan::name_of(TaskId task) const {
  const Topology::Component& component = component_of(task);
  return component.parallelism == 1 ? component.name
                                    : std::format("{}[{}]", component.name, tasks_[task].index);
}

std::vector<TaskId> Plan::receivers(TaskId sender, std::size_t bolt, std::size_t input) const {
  const Topology::Component& declared = topology_.components[bolt];
  if (topology_.is_one_to_one(declared, input)) return {task_of(bolt, tasks_[sender].index)};
  std::vector<TaskId> all;
  all.reserve(declared.parallelism);
  for (std::size_t index = 0; index < declared.parallelism; ++index) {
    all.push_back(task_of(bolt, index));
  }
  return all;
}

bool Plan::has_converging_inputs(std::size_t bolt) const {
  for (std::size_t other = 0; other < bolt; ++other) {
    const auto leads_here = [&](const Topology::Edge& edge) { return reaches(other, edge.from); };
    if (std::ranges::count_if(topology_.components[bolt].edges, leads_here) > 1) return true;
  }
  return false;
}

bool Plan::leads_to_a_meeting(std::size_t bolt) const {
  for (std::size_t below = bolt; below < topology_.components.size(); ++below) {
    if (reaches(bolt, below) && has_converging_inputs(below)) return true;
  }
  return false;
}

bool Plan::handles_letters(std::size_t spout, std::size_t component) const {
  for (std::size_t bolt = 0; bolt < topology_.components.size(); ++bolt) {
    for (const Topology::Edge& edge : topology_.components[bolt].edges) {
      if (edge.from == spout && carries_letters(edge) && reaches(bolt, component)) return true;
    }
  }
  return false;
}

std::string Plan::checkpoint_key(TaskId spout) const {
  const Task& task = tasks_[spout];
  std::set<std::string> targets;
  for (std::size_t bolt = 0; bolt < topology_.components.size(); ++bolt) {
    const std::string& target = topology_.components[bolt].target;
    if (!target.empty() && reaches(task.component, bolt)) targets.insert(target);
  }
  std::string key = std::format("{}/{}", topology_.name, component_of(spout).name);
  // Tasks share the input out by their number, so a position means nothing under another one.
  if (const std::size_t tasks = component_of(spout).parallelism; tasks > 1) {
    key += std::format("/{} of {}", task.index, tasks);
  }
  for (const std::string& target : targets) key += " > " + target;
  return key;
}

}  // namespace freshet::runtime
