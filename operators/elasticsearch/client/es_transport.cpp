#include <freshet/operators/elasticsearch/client/es_transport.hpp>

#include <freshet/operators/elasticsearch/client/pending_result.hpp>

namespace freshet {

EsResult EsTransport::call(EsRequest request, const std::stop_token& stop) {
  if (stop.stop_requested()) return PendingResult::cancelled(false);
  PendingResult pending;
  send(std::move(request), pending.callback());
  return pending.wait(stop);
}

}  // namespace freshet
