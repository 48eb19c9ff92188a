#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include <freshet/operators/multilang/shell_options.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

struct ShellSpoutOptions {
  /// By default the runtime replays in order, and the child hears only acks. With `by_spout` the
  /// child is told of each failure, as in Storm.
  Replay replay = Replay::in_order;
  /// A Storm spout cannot say that its input has ended. With this, it is taken to have once all is
  /// acked and it has had nothing to emit for so long.
  std::optional<std::chrono::milliseconds> finish_when_quiet;
};

/// Runs a spout that was written for Storm's multilang protocol, as it is.
///
///     builder.spout<ShellSpout>("lines", ShellOptions{.command = {"node", "lines.js"},
///                                                     .fields = {"line"}});
///
/// A child that crashes, hangs or breaks the protocol is restarted. What it had emitted is
/// finished, but its successor hears nothing of that. See docs/storm.md.
class ShellSpout : public Spout {
 public:
  explicit ShellSpout(ShellOptions shell, ShellSpoutOptions options = {});
  ~ShellSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) final;
  Next next(SpoutEmitter& out) final;
  void ack(Value message_id) final;
  void fail(Value message_id) final;
  void close() final;

 protected:
  /// Passes an emit on, as exactly one record. For a spout whose tuples have another shape.
  virtual void from_child(Values values, const SpoutEmitOptions& options, SpoutEmitter& out);

 private:
  class Task;

  ShellOptions shell_;
  ShellSpoutOptions options_;
  std::unique_ptr<Task> task_;
};

}  // namespace freshet
