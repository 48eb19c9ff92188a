#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/multilang/protocol/handshake.hpp>
#include <freshet/operators/multilang/protocol/messages.hpp>
#include <freshet/operators/multilang/shell_options.hpp>
#include <freshet/topology/outputs.hpp>
#include <freshet/topology/wiring.hpp>

namespace freshet::multilang {

/// Storm counts tasks from 1, and a child takes 0 for "no task".
constexpr std::uint32_t storm_task(std::uint32_t task) { return task + 1; }

/// The topology around a task, in the terms that its child knows from Storm.
class Surroundings {
 public:
  /// An emit of the child. It borrows from the message and from this object.
  struct Emit {
    Values values;
    std::size_t stream_position = 0;
    std::string_view stream;
    std::optional<std::size_t> task;
  };

  /// A context that is not the runtime's shows a task without neighbours.
  Surroundings(TaskContext& context, const ShellOptions& options);

  [[nodiscard]] Handshake& handshake() { return handshake_; }
  [[nodiscard]] bool is_held_up() const { return wiring_ != nullptr && wiring_->is_held_up(); }
  /// Throws `BadRecord` for an emit that does not fit the topology.
  Emit read_emit(const Message& message);
  /// The answer to `emit`, once that has been passed on.
  void append_receivers(std::string& out, const Emit& emit) const;

 private:
  void describe_topology();
  [[nodiscard]] std::optional<std::size_t> direct_receiver(std::string_view stream,
                                                           std::int64_t task) const;

  const Wiring* wiring_;
  Outputs outputs_;
  Handshake handshake_;
  ValueReader values_;
};

}  // namespace freshet::multilang
