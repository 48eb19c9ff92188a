#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/transactional/projection.hpp>
#include <freshet/topology/transactional/stream.hpp>
#include <freshet/topology/transactional/tuple_buffer.hpp>

namespace freshet::transactional {

/// Keeps and acks a stream's tuples, and applies them to its state when the coordinator says so.
/// That is safe because the coordinator withholds their records until then.
class StateBolt final : public Bolt {
 public:
  StateBolt(const MakeFactory& make_factory, StateUse use, Projection projection, Update update,
            Fields new_fields);

  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = new_fields_}; }
  void check(const BoltInputs& /*inputs*/) const override { factory_->check(use_); }
  void prepare(BoltContext& context) override { state_ = factory_->make_state(context, use_); }
  void execute(const Tuple& input, Emitter& out) override;
  void cleanup() override { state_->cleanup(); }

 private:
  /// False for a tuple of an epoch that is over.
  bool follow_epoch(const Tuple& input);
  void commit(const Tuple& input, Emitter& out);

  std::unique_ptr<StateFactory> factory_;
  StateUse use_;
  Projection projection_;
  Update update_;
  Fields new_fields_;
  std::unique_ptr<State> state_;

  std::optional<std::uint32_t> source_;
  std::uint32_t epoch_ = 0;
  TupleBuffer buffer_;
};

}  // namespace freshet::transactional
