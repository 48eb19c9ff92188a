#pragma once

// What the bolts that ask the server about each tuple have in common.

#include <cstddef>
#include <functional>
#include <memory>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/pump/pump_options.hpp>
#include <freshet/topology/emitter.hpp>

namespace freshet {

struct EsQueryOptions {
  PumpOptions requests;
  /// A task takes no more input while its tuples and their answers take this much memory.
  std::size_t buffer_bytes = std::size_t{24} << 20U;
  /// A request whose reply is larger is split. It takes the place of the `EsConfig`'s limit.
  std::size_t max_reply_bytes = std::size_t{32} << 20U;
  /// Gives each task its way to the cluster, in place of an `EsClient`.
  std::function<std::unique_ptr<EsTransport>()> transport;
};

/// Takes the rows that an output makes of one input, and anchors them to it.
class EsRows {
 public:
  EsRows(Emitter& out, Receipt& input) : out_{out}, input_{input} {}

  void emit(Values row) { out_.emit(row, input_); }

 private:
  Emitter& out_;
  Receipt& input_;
};

}  // namespace freshet
