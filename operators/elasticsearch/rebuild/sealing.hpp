#pragma once

// The steps between an index that is tuned for loading and one that is fit to be searched.

#include <chrono>
#include <cstdint>
#include <string>

#include <freshet/operators/elasticsearch/rebuild/admin.hpp>

namespace freshet::elasticsearch {

/// Turns replicas and refreshes off. Returns the settings that undo it.
Json tune_for_loading(const Admin& admin, const std::string& index);
void put_settings(const Admin& admin, const std::string& index, JsonView settings);

void force_merge(const Admin& admin, const std::string& index);

/// Waits until each copy that the cluster has a node for is in place. False past the deadline.
bool await_health(const Admin& admin, const std::string& index, std::chrono::milliseconds deadline);

/// Refreshes first. Throws `FatalError` unless every shard answers.
std::uint64_t count_documents(const Admin& admin, const std::string& index);

}  // namespace freshet::elasticsearch
