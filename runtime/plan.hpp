#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <freshet/topology/topology.hpp>

namespace freshet::runtime {

using TaskId = std::uint32_t;

/// A topology's tasks, and the chains of them that share a thread. It depends on the topology
/// alone.
class Plan {
 public:
  struct Task {
    std::size_t component;
    std::size_t index;
    std::size_t chain;
  };

  explicit Plan(Topology topology);

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  /// Each in the order in which data flows. Only the first task gets input from other threads.
  [[nodiscard]] const std::vector<std::vector<TaskId>>& chains() const { return chains_; }

  [[nodiscard]] const Topology::Component& component_of(TaskId task) const {
    return topology_.components[tasks_[task].component];
  }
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
  void add_tasks(std::size_t component);

  Topology topology_;
  std::vector<Task> tasks_;
  std::vector<std::vector<TaskId>> chains_;
  std::vector<std::size_t> first_task_;
  std::vector<std::vector<TaskId>> senders_;
  std::vector<std::vector<bool>> above_;
};

}  // namespace freshet::runtime
