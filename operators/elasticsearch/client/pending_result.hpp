#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>

namespace freshet {

/// Brings one result from the I/O thread to a thread that waits for it, and may give up.
class PendingResult {
 public:
  /// May outlive this object.
  [[nodiscard]] EsCallback callback() const {
    return [state = state_](EsResult result) {
      const std::scoped_lock lock{state->mutex};
      state->result = std::move(result);
      state->filled.notify_one();
    };
  }

  EsResult wait(const std::stop_token& stop) {
    std::unique_lock lock{state_->mutex};
    state_->filled.wait(lock, stop, [&] { return state_->result.has_value(); });
    return std::move(state_->result).value_or(cancelled(true));
  }

  static EsResult cancelled(bool may_have_landed) {
    return std::unexpected{HttpError{.kind = HttpError::Kind::cancelled,
                                     .message = "the request was cancelled",
                                     .may_have_landed = may_have_landed}};
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable_any filled;
    std::optional<EsResult> result;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace freshet
