#include <freshet/operators/multilang/protocol/handshake.hpp>

#include <format>
#include <fstream>

#include <unistd.h>

#include <freshet/operators/multilang/protocol/splitter.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::multilang {
namespace {

Fields read_fields(JsonView names) {
  Fields fields;
  for (const JsonView name : names.elements()) fields.push_back(name.as_text());
  return fields;
}

JsonArray to_json(const Fields& fields) {
  JsonArray names;
  for (const std::string& name : fields) names.add(name);
  return names;
}

JsonObject to_json(const Grouping& grouping) {
  const auto of_type = [](std::string_view type) { return JsonObject{}.add("type", type); };
  switch (grouping.kind) {
    case Grouping::Kind::forward:
    case Grouping::Kind::shuffle:
      return of_type("SHUFFLE");
    case Grouping::Kind::local_or_shuffle:
      return of_type("LOCAL_OR_SHUFFLE");
    case Grouping::Kind::fields:
    case Grouping::Kind::global:
      return of_type("FIELDS").add("fields", to_json(grouping.fields));
    case Grouping::Kind::all:
      return of_type("ALL");
    case Grouping::Kind::direct:
      return of_type("DIRECT");
    default:
      return of_type("CUSTOM_SERIALIZED");
  }
}

/// An object of objects, with `leaf` of each link under its two names.
JsonObject nest(const std::vector<Handshake::Link>& links, std::string Handshake::Link::* outer,
                std::string Handshake::Link::* inner, auto Handshake::Link::* leaf) {
  std::map<std::string, JsonObject> groups;
  for (const Handshake::Link& link : links) {
    groups[link.*outer].set(link.*inner, to_json(link.*leaf));
  }
  JsonObject result;
  for (const auto& [name, group] : groups) result.add(name, group);
  return result;
}

}  // namespace

Handshake Handshake::read(JsonView json) try {
  const JsonView context = json["context"];
  Handshake handshake{.conf = Json{json["conf"]},
                      .pid_dir = json["pidDir"].as_text(),
                      .task = context["taskid"].as_integer(),
                      .component = context["componentid"].as_text()};
  for (const auto& [task, name] : context["task->component"].members()) {
    handshake.components[Json::parse(task).view().as_integer()] = name.as_text();
  }
  handshake.components[handshake.task] = handshake.component;
  for (const auto& [stream, fields] : context["stream->outputfields"].members()) {
    handshake.outputs[stream] = read_fields(fields);
  }
  for (const auto& [source, streams] : context["source->stream->fields"].members()) {
    for (const auto& [stream, fields] : streams.members()) {
      // Storm subscribes components to streams of its own, which never reach a child.
      if (source.starts_with("__") || stream.starts_with("__")) continue;
      handshake.sources.push_back(
          {.component = source, .stream = stream, .fields = read_fields(fields)});
    }
  }
  return handshake;
} catch (const BadRecord& error) {
  throw ConfigError{std::format("the first message is not the handshake of Storm 1.0 or later: {}",
                                error.what())};
}

std::string Handshake::message() const {
  JsonObject tasks;
  for (const auto& [id, name] : components) tasks.add(std::to_string(id), name);
  JsonArray streams;
  JsonObject fields;
  for (const auto& [stream, names] : outputs) {
    streams.add(stream);
    fields.add(stream, to_json(names));
  }
  JsonObject context;
  context.add("taskid", task)
      .add("componentid", component)
      .add("task->component", tasks)
      .add("streams", streams)
      .add("stream->outputfields", fields)
      .add("stream->target->grouping",
           nest(targets, &Link::stream, &Link::component, &Link::grouping))
      .add("source->stream->grouping",
           nest(sources, &Link::component, &Link::stream, &Link::grouping))
      .add("source->stream->fields", nest(sources, &Link::component, &Link::stream, &Link::fields));
  JsonObject whole;
  whole.add("conf", conf).add("pidDir", pid_dir.native()).add("context", context);
  return whole.text() + std::string{end_of_message};
}

std::string Handshake::accept() const {
  const pid_t pid = getpid();
  if (!std::ofstream{pid_dir / std::to_string(pid)}) {
    throw FatalError{std::format("cannot make a file in the host's pidDir {}", pid_dir.string())};
  }
  return JsonObject{}.add("pid", pid).text() + std::string{end_of_message};
}

std::vector<std::int64_t> Handshake::tasks_of(std::string_view name) const {
  std::vector<std::int64_t> tasks;
  for (const auto& [id, owner] : components) {
    if (owner == name) tasks.push_back(id);
  }
  return tasks;
}

}  // namespace freshet::multilang
