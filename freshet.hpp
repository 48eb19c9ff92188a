#pragma once

// All that a program needs to declare and run a topology. Start at topology/topology_builder.hpp;
// to write an operator, read topology/bolt.hpp or topology/spout.hpp.

#include <freshet/operators/elasticsearch/es_checkpoints.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>
#include <freshet/operators/elasticsearch/es_percolate_bolt.hpp>
#include <freshet/operators/elasticsearch/es_percolator.hpp>
#include <freshet/operators/elasticsearch/es_rebuild.hpp>
#include <freshet/operators/elasticsearch/es_state.hpp>
#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>
#include <freshet/operators/file/file_spout.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/runtime/status/status_server.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/log_settings.hpp>
#include <freshet/topology/record.hpp>
#include <freshet/topology/topology_builder.hpp>
#include <freshet/topology/transactional/stream.hpp>
