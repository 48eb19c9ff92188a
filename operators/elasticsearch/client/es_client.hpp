#pragma once

#include <memory>
#include <stop_token>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>

namespace freshet {

/// Spreads requests over a cluster's nodes, from one I/O thread of its own.
///
/// It does not retry, which is for the caller to decide. Only a request that provably reached no
/// server goes on to the next node.
class EsClient final : public EsTransport {
 public:
  /// Connects to nothing yet. Throws `ConfigError` for options that cannot work.
  explicit EsClient(EsConfig config);
  ~EsClient() override;

  ServerInfo connect(std::stop_token stop = {}) override;
  void send(EsRequest request, EsCallback done) override;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
