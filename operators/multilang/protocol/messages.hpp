#pragma once

// The messages that follow the handshake, in both directions.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <freshet/operators/multilang/protocol/values.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::multilang {

inline constexpr std::string_view heartbeat_stream = "__heartbeat";
inline constexpr std::string_view tick_stream = "__tick";
inline constexpr std::string_view system_component = "__system";
inline constexpr std::int64_t system_task = -1;

enum class Command : std::uint8_t {
  emit,
  ack,
  fail,
  sync,
  log,
  error,
  metrics,
  next,
  activate,
  deactivate,
  unknown,
  none,  ///< A tuple, or the answer to a handshake.
};

/// The members of any message, borrowed from its text. One that is missing is null.
struct Message {
  Command command = Command::none;
  JsonView id;
  JsonView component;
  JsonView stream;
  JsonView task;
  JsonView tuple;
  JsonView anchors;
  JsonView need_task_ids;
  JsonView text;  ///< Of a log line or an error.
  JsonView level;
  JsonView name;  ///< Of a metric.
  JsonView params;
  JsonView pid;

  /// Anything but an object has no members.
  static Message read(JsonView json);

  [[nodiscard]] bool is_on(std::string_view stream_name) const;
  [[nodiscard]] bool is_from(std::string_view component_name) const;
  /// Of an emit. A direct one is never answered.
  [[nodiscard]] bool wants_task_ids() const;
  [[nodiscard]] log::Level log_level() const;
};

/// The id of a tuple whose message cannot be parsed, if that is its first or last member.
std::optional<JsonView> salvage_id(std::string_view message);

// Each of these appends one whole message.

void append_command(std::string& out, Command command);
void append_command(std::string& out, Command command, Value id);
/// `values` is a JSON array.
void append_tuple(std::string& out, std::string_view id, Value component, std::string_view stream,
                  std::int64_t task, std::string_view values);
void append_task_ids(std::string& out, std::span<const std::uint32_t> tasks);
/// Of a bolt, with `anchors`, or of a spout, with `id`. It asks for no task ids.
void append_emit(std::string& out, std::string_view stream, std::string_view values,
                 std::span<const JsonView> anchors, Value id = {});
void append_log(std::string& out, log::Level level, std::string_view text);
void append_error(std::string& out, std::string_view text);

}  // namespace freshet::multilang
