#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <freshet/operators/elasticsearch/bulk/bulk_batch.hpp>
#include <freshet/operators/elasticsearch/bulk/document_gate.hpp>
#include <freshet/operators/elasticsearch/bulk/tally.hpp>
#include <freshet/operators/elasticsearch/bulk/write_encoder.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/elasticsearch/pump/pump.hpp>

namespace freshet::elasticsearch {

/// Takes each write through the gate and the pump to its one outcome. Like them, it does no I/O
/// and is handed the time.
class BulkWriter final : private BulkBatch::Owner, private DocumentGate::Outlet {
 public:
  BulkWriter(const EsIndexOptions& options, BoltContext& context, std::uint32_t jitter_seed);

  [[nodiscard]] Pump& pump() { return pump_; }
  [[nodiscard]] DocumentGate& gate() { return gate_; }

  /// Throws `ConfigError` if the write has come too late to be put in its place.
  void submit(Write& write, const WriteText& text);
  /// Lets go what the latest results, or the time, have freed.
  void advance(Clock::time_point now);
  /// Drops the writes of a source that has rewound, but for those in flight.
  void drop_stale(Clock::time_point now);

  [[nodiscard]] bool full() const {
    return pump_.backlogged() || pump_.bytes() + gate_.bytes() >= options_.buffer_bytes;
  }
  /// The index of the last write that had to wait for another to its document, once.
  [[nodiscard]] Index* take_contended() { return std::exchange(contended_, nullptr); }
  /// What is holding writes up, or nothing.
  [[nodiscard]] std::string waiting(Clock::time_point now) const;

 private:
  void conclude(BulkBatch& batch, std::span<Batch::Item> items, std::size_t sent,
                Clock::time_point now) override;
  void skip_replaced(BulkBatch& batch, std::span<Batch::Item> sent);
  void hold_abandoned(BulkBatch& batch, std::span<Batch::Item> sent, Clock::time_point now);
  bool settle(BulkBatch& batch, const Batch::Item& item, bool answered);
  void confirm(Write& write);

  std::uint32_t batch_for(const ParkedWrite& parked) override;
  void send(ParkedWrite& parked) override;
  void skip(Write& write) override;
  void skip_covered(Write& write) override;

  BulkBatch& room_for(const Route& route, std::size_t size) {
    return static_cast<BulkBatch&>(pump_.room_for(route, size));
  }

  const EsIndexOptions& options_;
  const BoltInputs& inputs_;
  Counter& indexed_;
  Counter& deleted_;
  Counter& skipped_;
  Counter& replaced_;
  Counter& retries_;
  std::uint64_t counted_retries_ = 0;
  Tally tally_;
  std::optional<History> history_;
  DocumentGate gate_;
  Pump pump_;
  std::vector<ParkedWrite> for_data_streams_;
  Index* contended_ = nullptr;
};

}  // namespace freshet::elasticsearch
