#pragma once

#include <functional>
#include <memory>

#include <freshet/operators/elasticsearch/bulk/write.hpp>
#include <freshet/topology/bolt.hpp>

namespace freshet::elasticsearch {

/// Sends all writes to one document to one task.
Grouping by_document(std::function<std::unique_ptr<EsTupleMapper>()> make_mapper);

// These throw `ConfigError` where the last write could not be made to win, and name what helps.

/// For what is known when the topology is built.
void check_groupings(const BoltInputs& inputs);
/// For an ordered write, if `inputs` do not keep the order.
void check_order(const BoltInputs& inputs, const Write& write, const Origin& origin);
/// For one that `History` cannot place.
[[noreturn]] void refuse_late_write(const BoltInputs& inputs);

}  // namespace freshet::elasticsearch
