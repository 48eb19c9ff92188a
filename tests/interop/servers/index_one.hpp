#pragma once

#include <string>

#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {

/// Runs a topology that stores one tuple of Storm's four fields, with the type "order" and id 1.
inline Report index_one(const EsConfig& config, const std::string& index,
                        const std::string& source) {
  TopologyBuilder builder;
  builder.spout("orders", Fields{"source", "index", "type", "id"}, [&](SpoutEmitter& out) {
    out.emit({source, index, "order", 1}, 1);
    return Next::finished;
  });
  builder.bolt<EsIndexBolt>("index", config, DefaultEsTupleMapper{}).from("orders");
  const TempDir state;
  return run(builder.build("test"), {.state_dir = state.path(), .handle_signals = false});
}

}  // namespace freshet::testing
