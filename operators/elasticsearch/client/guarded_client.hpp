#pragma once

#include <functional>
#include <memory>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>

namespace freshet::elasticsearch {

[[nodiscard]] inline bool is_bulk(const EsRequest& request) {
  return request.path.contains("/_bulk");
}

/// An `EsClient` that asks `may_write`, on its own thread, before each piece of a bulk request goes
/// to the kernel. A request that is refused fails as if its connection were lost.
std::unique_ptr<EsTransport> guarded_client(EsConfig config, std::function<bool()> may_write);

}  // namespace freshet::elasticsearch
