#pragma once

#include <chrono>
#include <expected>
#include <span>
#include <string>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>

namespace freshet {

/// Whether the status says that the node, or the proxy before it, cannot serve just now.
constexpr bool is_node_away(int status) { return status == 502 || status == 503 || status == 504; }

struct ClusterBusy {
  std::string reason;
  std::chrono::seconds retry_after{0};
};

/// Judges the answers to `GET /`, one for each of the configured nodes. One good answer is enough,
/// but a mistake at any node throws `ConfigError`, since requests would go there too. Throws
/// `FatalError` if no node answered.
std::expected<ServerInfo, ClusterBusy> judge_startup(const EsConfig& config,
                                                     std::span<const EsResult> answers);

}  // namespace freshet
