#include <freshet/operators/multilang/protocol/messages.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <iterator>
#include <utility>

#include <freshet/operators/multilang/protocol/splitter.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::multilang {
namespace {

using namespace std::string_view_literals;

/// In the order of `Command`.
constexpr std::array command_names{"emit"sv,  "ack"sv,     "fail"sv, "sync"sv,     "log"sv,
                                   "error"sv, "metrics"sv, "next"sv, "activate"sv, "deactivate"sv};

constexpr auto members = std::to_array<std::pair<std::string_view, JsonView Message::*>>({
    {R"("id")", &Message::id},
    {R"("comp")", &Message::component},
    {R"("stream")", &Message::stream},
    {R"("task")", &Message::task},
    {R"("tuple")", &Message::tuple},
    {R"("anchors")", &Message::anchors},
    {R"("need_task_ids")", &Message::need_task_ids},
    {R"("msg")", &Message::text},
    {R"("level")", &Message::level},
    {R"("name")", &Message::name},
    {R"("params")", &Message::params},
    {R"("pid")", &Message::pid},
});

bool spells(JsonView json, std::string_view text) {
  return json.type() == JsonView::Type::string && json_text::spells(json.text(), text);
}

void open_message(std::string& out, Command command) {
  out += R"({"command":")"sv;
  out += command_names.at(std::to_underlying(command));
  out += '"';
}

void add_member(std::string& out, std::string_view name, Value value) {
  out += ",\""sv;
  out += name;
  out += "\":"sv;
  append_json(out, value);
}

void close_message(std::string& out) {
  out += '}';
  out += end_of_message;
}

}  // namespace

Message Message::read(JsonView json) {
  Message message;
  if (json.type() != JsonView::Type::object) return message;
  for (json_text::Children member{json.text()}; member.next();) {
    const JsonView value = JsonView::trusted(member.value());
    if (member.quoted_name() == R"("command")") {
      const auto* const name = std::ranges::find_if(
          command_names, [&](std::string_view known) { return spells(value, known); });
      message.command = static_cast<Command>(name - command_names.begin());
    }
    for (const auto& [name, field] : members) {
      if (name == member.quoted_name()) message.*field = value;
    }
  }
  return message;
}

bool Message::is_on(std::string_view stream_name) const { return spells(stream, stream_name); }

bool Message::is_from(std::string_view component_name) const {
  return spells(component, component_name);
}

bool Message::wants_task_ids() const {
  return (task.is_null() || task.text() == "0") && need_task_ids.text() != "false";
}

// Storm's levels are 0 to 4: trace, then ours.
log::Level Message::log_level() const {
  double number = 2;  // stays so for anything but a number within a double's range
  std::from_chars(level.text().begin(), level.text().end(), number);
  return static_cast<log::Level>(static_cast<int>(std::clamp(number, 1.0, 4.0)) - 1);
}

std::optional<JsonView> salvage_id(std::string_view message) {
  constexpr std::string_view name = R"("id":")";
  const std::size_t at = message.find(name) == 1 ? 1 : message.rfind(name);
  if (at == std::string_view::npos) return std::nullopt;
  const std::size_t start = at + name.size();
  const std::size_t end = message.find_first_not_of("-0123456789", start);
  if (end == std::string_view::npos || message[end] != '"') return std::nullopt;
  if (at != 1 && message.substr(end) != R"("})") return std::nullopt;
  return JsonView::trusted(message.substr(start - 1, end - start + 2));
}

void append_command(std::string& out, Command command) {
  open_message(out, command);
  close_message(out);
}

void append_command(std::string& out, Command command, Value id) {
  open_message(out, command);
  add_member(out, "id", id);
  close_message(out);
}

void append_tuple(std::string& out, std::string_view id, Value component, std::string_view stream,
                  std::int64_t task, std::string_view values) {
  out += R"({"id":)"sv;
  append_json(out, id);
  add_member(out, "comp", component);
  add_member(out, "stream", stream);
  add_member(out, "task", task);
  add_member(out, "tuple", JsonView::trusted(values));
  close_message(out);
}

void append_task_ids(std::string& out, std::span<const std::uint32_t> tasks) {
  std::format_to(std::back_inserter(out), "{}{}", tasks, end_of_message);
}

void append_emit(std::string& out, std::string_view stream, std::string_view values,
                 std::span<const JsonView> anchors, Value id) {
  open_message(out, Command::emit);
  add_member(out, "need_task_ids", false);
  if (stream != default_stream) add_member(out, "stream", stream);
  if (!id.is_null()) add_member(out, "id", id);
  for (const JsonView& anchor : anchors) {
    out += &anchor == &anchors.front() ? R"(,"anchors":[)"sv : ","sv;
    out += anchor.text();
  }
  if (!anchors.empty()) out += ']';
  add_member(out, "tuple", JsonView::trusted(values));
  close_message(out);
}

void append_log(std::string& out, log::Level level, std::string_view text) {
  open_message(out, Command::log);
  add_member(out, "level", std::to_underlying(level) + 1);
  add_member(out, "msg", log::printable(text));
  close_message(out);
}

void append_error(std::string& out, std::string_view text) {
  open_message(out, Command::error);
  add_member(out, "msg", log::printable(text));
  close_message(out);
}

}  // namespace freshet::multilang
