#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <freshet/operators/multilang/protocol/messages.hpp>
#include <freshet/storm/host.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::storm {

/// Brings the tuples that Storm sends to a bolt into a topology, and acks each to Storm once it is
/// processed or stored as a dead letter. It answers heartbeats and ticks itself. Each of Storm's
/// streams comes on one of its own, named by its position among the handshake's sources.
class HostInput : public Spout {
 public:
  explicit HostInput(std::shared_ptr<Host> host) : host_{std::move(host)} {}

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) final;
  void ack(Value message_id) final;
  void close() final;

 protected:
  /// Emits a tuple of that source as exactly one record, or throws `BadRecord`.
  virtual void deliver(std::size_t source, Values values, SpoutEmitOptions options,
                       SpoutEmitter& out);
  /// Likewise for one that cannot become a record.
  virtual void reject(DeadLetter letter, SpoutEmitter& out);

 private:
  void take(const multilang::Channel::Received& received, SpoutEmitter& out);
  void take_tuple(const multilang::Message& message, SpoutEmitter& out);
  void send_acks();

  std::shared_ptr<Host> host_;
  SpoutContext* context_ = nullptr;
  multilang::ValueReader values_;
  std::size_t unsent_acks_ = 0;
};

}  // namespace freshet::storm
