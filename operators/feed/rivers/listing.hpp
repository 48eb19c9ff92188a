#pragma once

#include <map>
#include <stop_token>
#include <string>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::feed {

/// Documents by id.
using Listing = std::map<std::string, Json>;

/// All that `index` holds, never a part of it. Throws `Unavailable` if the cluster is away or has
/// no such index, and `FatalError` if it refuses.
Listing list_rivers(EsTransport& cluster, const std::string& index, const std::stop_token& stop);

}  // namespace freshet::feed
