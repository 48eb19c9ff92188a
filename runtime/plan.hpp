#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <freshet/topology/topology.hpp>

namespace freshet::runtime {

using TaskId = std::uint32_t;

/// A topology's tasks, the chains of them that share a thread, and the worker of each chain. Every
/// worker computes the same.
class Plan {
 public:
  struct Task {
    std::size_t component;
    std::size_t index;
    std::size_t chain;
  };

  /// Throws `ConfigError` if a component is pinned to a worker that is not there.
  Plan(Topology topology, std::size_t workers);

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  /// Each in the order in which data flows. Only the first task gets input from other threads.
  [[nodiscard]] const std::vector<std::vector<TaskId>>& chains() const { return chains_; }

  [[nodiscard]] const Topology::Component& component_of(TaskId task) const {
    return topology_.components[tasks_[task].component];
  }
  [[nodiscard]] std::size_t workers() const { return workers_; }
  [[nodiscard]] std::size_t worker_of(TaskId task) const { return placement_[tasks_[task].chain]; }
  /// The chains of one worker.
  [[nodiscard]] std::vector<std::size_t> chains_of(std::size_t worker) const;
  /// Whether `task` is a spout's, and it or a task that its records reach is on `worker`.
  [[nodiscard]] bool is_source_for(TaskId task, std::size_t worker) const;
  [[nodiscard]] TaskId task_of(std::size_t component, std::size_t index) const {
    return static_cast<TaskId>(first_task_[component] + index);
  }
  /// The component's name, and the task's index if there are several.
  [[nodiscard]] std::string name_of(TaskId task) const;

  /// The tasks to which `sender` can send through `input` of `bolt`.
  [[nodiscard]] std::vector<TaskId> receivers(TaskId sender, std::size_t bolt,
                                              std::size_t input) const;
  /// The tasks that can send to `task`, in rising order.
  [[nodiscard]] const std::vector<TaskId>& senders(TaskId task) const { return senders_[task]; }
  /// Whether tuples of component `from` lead to component `to`, or the two are the same.
  [[nodiscard]] bool reaches(std::size_t from, std::size_t to) const { return above_[to][from]; }
  /// Whether `bolt`, or one below it, can get the same record through several inputs.
  [[nodiscard]] bool leads_to_a_meeting(std::size_t bolt) const;
  /// Whether `component` gets, or is below a bolt that gets, the dead letters of `spout`.
  [[nodiscard]] bool handles_letters(std::size_t spout, std::size_t component) const;
  /// Names the spout's task, and the targets that its records end in.
  [[nodiscard]] std::string checkpoint_key(TaskId spout) const;

 private:
  [[nodiscard]] bool carries_letters(const Topology::Edge& edge) const;
  [[nodiscard]] bool has_converging_inputs(std::size_t bolt) const;
  [[nodiscard]] bool is_chained(const Topology::Component& bolt) const;
  [[nodiscard]] std::optional<std::size_t> pin_of(const std::vector<TaskId>& chain) const;
  void add_tasks(std::size_t component);
  void place_chains();
  void find_senders();

  Topology topology_;
  std::size_t workers_;
  std::vector<std::size_t> placement_;  // by chain
  std::vector<Task> tasks_;
  std::vector<std::vector<TaskId>> chains_;
  std::vector<std::size_t> first_task_;
  std::vector<std::vector<TaskId>> senders_;
  std::vector<std::vector<bool>> above_;
};

}  // namespace freshet::runtime
