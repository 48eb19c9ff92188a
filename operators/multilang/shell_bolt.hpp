#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include <freshet/operators/multilang/shell_options.hpp>
#include <freshet/topology/bolt.hpp>

namespace freshet {

struct ShellBoltOptions {
  /// Between tick tuples. Zero means none.
  std::chrono::milliseconds tick_period{};
  /// The most tuples that the child has unacked.
  std::size_t max_pending = 1000;
};

/// Runs a bolt that was written for Storm's multilang protocol, as it is.
///
///     builder.bolt<ShellBolt>("split", ShellOptions{.command = {"python3", "split.py"},
///                                                   .fields = {"word"}}).from("lines");
///
/// A child that crashes, hangs or breaks the protocol has its tuples replayed, and is restarted. A
/// tuple that it keeps failing, or dying of, while others succeed is a dead letter. See
/// docs/storm.md.
class ShellBolt : public Bolt {
 public:
  explicit ShellBolt(ShellOptions shell, ShellBoltOptions options = {});
  ~ShellBolt() override;

  [[nodiscard]] BoltDeclaration declare() const override;
  void check(const BoltInputs& inputs) const override;
  void prepare(BoltContext& context) final;
  void execute(const Tuple& input, Emitter& out) final;
  void rewound() final;
  void cleanup() final;

 protected:
  // For a bolt whose tuples have another shape than its child's.

  /// The fields that the child is told `input` has.
  [[nodiscard]] virtual Fields fields_for_child(const Schema& input) const { return input.fields; }
  /// Appends their values as a JSON array. If it appends nothing, the tuple goes around the child.
  virtual void to_child(const Tuple& input, std::string& array);
  /// Passes an emit on. `anchor` is the last tuple that it is anchored to, if any. `BadRecord`
  /// rejects that tuple.
  virtual void from_child(Values values, const Tuple* anchor, const EmitOptions& options,
                          Emitter& out);
  /// Called, in its turn and before its ack, for a tuple that went around the child or that the
  /// child acked without an emit.
  virtual void without_output(const Tuple& /*input*/, Receipt& /*receipt*/, Emitter& /*out*/) {}

 private:
  class Task;

  ShellOptions shell_;
  ShellBoltOptions options_;
  std::unique_ptr<Task> task_;
};

}  // namespace freshet
