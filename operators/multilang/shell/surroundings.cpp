#include <freshet/operators/multilang/shell/surroundings.hpp>

#include <algorithm>
#include <format>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet::multilang {

Surroundings::Surroundings(TaskContext& context, const ShellOptions& options)
    : wiring_{dynamic_cast<const Wiring*>(&context)},
      outputs_{context.task().component, options.fields, options.streams} {
  const TaskInfo& task = context.task();
  JsonObject conf = options.conf.view().is_null() ? JsonObject{} : JsonObject{options.conf};
  if (!conf.view().find("topology.name")) conf.add("topology.name", task.topology);
  handshake_ = {.conf = Json{conf}, .component = task.component, .outputs = options.streams};
  handshake_.outputs.emplace(default_stream, options.fields);
  if (wiring_ != nullptr) {
    describe_topology();
  } else {
    for (std::uint32_t index = 0; index < task.parallelism; ++index) {
      handshake_.components[storm_task(index)] = task.component;
    }
  }
  handshake_.task = handshake_.tasks_of(task.component).at(task.index);
}

void Surroundings::describe_topology() {
  const std::vector<Topology::Component>& components = wiring_->topology().components;
  for (std::size_t position = 0; position < components.size(); ++position) {
    const Topology::Component& component = components[position];
    for (std::size_t index = 0; index < component.parallelism; ++index) {
      handshake_.components[storm_task(wiring_->task_id(position, index))] = component.name;
    }
    for (const auto& [schema, grouping] : component.inputs.subscriptions) {
      if (schema->component != handshake_.component) continue;
      handshake_.targets.push_back(
          {.component = component.name, .stream = schema->stream, .grouping = grouping});
    }
  }
}

Surroundings::Emit Surroundings::read_emit(const Message& message) {
  Emit emit{.values = values_.read(message.tuple)};
  try {
    emit.stream_position = outputs_.checked_position(
        message.stream.is_null() ? std::string{default_stream} : message.stream.as_text(),
        emit.values);
  } catch (const ConfigError& error) {
    throw BadRecord{error.what()};
  }
  emit.stream = outputs_.schema(emit.stream_position).stream;
  const std::int64_t task = message.task.is_null() ? 0 : message.task.as_integer();
  emit.task = direct_receiver(emit.stream, task);
  return emit;
}

std::optional<std::size_t> Surroundings::direct_receiver(std::string_view stream,
                                                         std::int64_t task) const {
  std::optional<std::size_t> index;
  for (const Handshake::Link& target : handshake_.targets) {
    if (target.stream != stream) continue;
    if ((target.grouping.kind == Grouping::Kind::direct) != (task != 0)) {
      throw BadRecord{std::format("it emitted {} a task on stream {:?}, which {:?} {} directly",
                                  task != 0 ? "to" : "without", stream, target.component,
                                  task != 0 ? "does not take" : "takes")};
    }
    if (task == 0) continue;
    const std::vector<std::int64_t> tasks = handshake_.tasks_of(target.component);
    const auto found = std::ranges::find(tasks, task);
    if (found == tasks.end()) {
      throw BadRecord{std::format("it emitted to task {}, but stream {:?} goes to the tasks {}",
                                  task, stream, tasks)};
    }
    index = static_cast<std::size_t>(found - tasks.begin());
  }
  return index;
}

void Surroundings::append_receivers(std::string& out, const Emit& emit) const {
  std::vector<std::uint32_t> tasks;
  if (wiring_ != nullptr) tasks = wiring_->last_receivers(emit.stream_position);
  std::ranges::transform(tasks, tasks.begin(), storm_task);
  append_task_ids(out, tasks);
}

}  // namespace freshet::multilang
