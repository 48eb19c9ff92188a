#include <freshet/operators/elasticsearch/client/es_transport.hpp>

#include <condition_variable>
#include <mutex>
#include <utility>

namespace freshet {

EsResult EsTransport::call(EsRequest request, const std::stop_token& stop) {
  struct Mailbox {
    std::mutex mutex;
    std::condition_variable_any filled;
    std::optional<EsResult> result;
  };
  const auto cancelled = [](bool sent) {
    return std::unexpected{
        HttpError{HttpError::Kind::cancelled, "the request was cancelled", sent}};
  };
  if (stop.stop_requested()) return cancelled(false);

  const auto mailbox = std::make_shared<Mailbox>();
  send(std::move(request), [mailbox](EsResult result) {
    const std::scoped_lock lock{mailbox->mutex};
    mailbox->result = std::move(result);
    mailbox->filled.notify_one();
  });
  std::unique_lock lock{mailbox->mutex};
  mailbox->filled.wait(lock, stop, [&] { return mailbox->result.has_value(); });
  return std::move(mailbox->result).value_or(cancelled(true));
}

}  // namespace freshet
