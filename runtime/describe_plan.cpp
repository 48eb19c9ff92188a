#include <freshet/runtime/describe_plan.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <freshet/runtime/cluster/addresses.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using runtime::Plan;
using runtime::TaskId;

std::string name_of(const Grouping& grouping) {
  static constexpr std::array<std::string_view, 9> names{
      "forward", "shuffle", "local or shuffle", "fields", "partial key",
      "all",     "global",  "direct",           "custom"};
  std::string name{names.at(std::to_underlying(grouping.kind))};
  return grouping.fields.empty() ? name : name + ' ' + grouping.fields.to_string();
}

std::string worker_title(std::size_t worker, const std::vector<std::string>& addresses) {
  return addresses.empty() ? "one process"
                           : std::format("worker {} at {}", worker, addresses[worker]);
}

std::string component_fact(const Topology::Component& component) {
  static constexpr std::array<std::string_view, 3> replays{"in order", "by the spout", "never"};
  std::string fact = std::format("{} {} x{}", component.is_spout() ? "spout" : "bolt",
                                 component.name, component.parallelism);
  if (component.is_spout()) {
    fact += std::format(", replayed {}", replays.at(std::to_underlying(component.replay)));
  }
  for (const auto& [schema, grouping] : component.inputs.subscriptions) {
    fact += std::format(", from {}{} {} by {}", schema->component,
                        schema->stream == default_stream ? "" : '/' + schema->stream,
                        schema->fields.to_string(), name_of(grouping));
  }
  return fact;
}

std::string graphviz_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : log::printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string as_graphviz(const Plan& plan, const std::vector<std::string>& addresses) {
  const std::vector<Topology::Component>& components = plan.topology().components;
  std::string text =
      std::format("digraph {} {{\n  rankdir=LR;\n", graphviz_string(plan.topology().name));
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    text += std::format("  subgraph cluster_{} {{\n    label={};\n", worker,
                        graphviz_string(worker_title(worker, addresses)));
    for (TaskId task = 0; task < plan.tasks().size(); ++task) {
      if (plan.worker_of(task) != worker) continue;
      text +=
          std::format("    t{} [label={}, shape={}];\n", task, graphviz_string(plan.name_of(task)),
                      plan.component_of(task).is_spout() ? "ellipse" : "box");
    }
    text += "  }\n";
  }
  for (TaskId task = 0; task < plan.tasks().size(); ++task) {
    const Topology::Component& bolt = components[plan.tasks()[task].component];
    for (const TaskId sender : plan.senders(task)) {
      const auto edge =
          std::ranges::find(bolt.edges, plan.tasks()[sender].component, &Topology::Edge::from);
      const auto input = static_cast<std::size_t>(edge - bolt.edges.begin());
      text +=
          plan.tasks()[sender].chain == plan.tasks()[task].chain
              ? std::format("  t{} -> t{} [style=bold];\n", sender, task)
              : std::format("  t{} -> t{} [label={}];\n", sender, task,
                            graphviz_string(name_of(bolt.inputs.subscriptions[input].grouping)));
    }
  }
  return text + "}\n";
}

}  // namespace

std::vector<std::string> runtime::plan_facts(const Plan& plan,
                                             const std::vector<std::string>& addresses) {
  std::vector<std::string> facts{"topology " + plan.topology().name};
  for (const Topology::Component& component : plan.topology().components) {
    facts.push_back("  " + component_fact(component));
  }
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    facts.push_back(worker_title(worker, addresses));
    for (const std::size_t chain : plan.chains_of(worker)) {
      std::string fact = "  thread";
      for (const char* joint = " "; const TaskId task : plan.chains()[chain]) {
        fact += std::exchange(joint, " -> ") + plan.name_of(task);
      }
      facts.push_back(std::move(fact));
    }
  }
  return facts;
}

std::string describe_plan(const Topology& topology, const ClusterOptions& cluster,
                          PlanFormat format) {
  runtime::check_addresses(cluster);
  const Plan plan{topology, std::max<std::size_t>(cluster.workers.size(), 1)};
  if (format == PlanFormat::graphviz) return as_graphviz(plan, cluster.workers);
  std::string text;
  for (const std::string& fact : runtime::plan_facts(plan, cluster.workers)) {
    text += log::printable(fact) + '\n';
  }
  return text;
}

}  // namespace freshet
