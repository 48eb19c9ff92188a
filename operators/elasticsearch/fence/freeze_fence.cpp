#include <format>
#include <mutex>
#include <thread>
#include <utility>

#include <freshet/operators/elasticsearch/client/guarded_client.hpp>
#include <freshet/operators/elasticsearch/es_fence.hpp>
#include <freshet/operators/elasticsearch/fence/boot_clock.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet {
namespace {

using namespace elasticsearch;
using std::chrono::milliseconds;

class FreezeFence final : public EsFence, public std::enable_shared_from_this<FreezeFence> {
 public:
  FreezeFence(EsConfig config, milliseconds limit) : config_{std::move(config)}, limit_{limit} {}

  std::unique_ptr<EsTransport> transport(milliseconds /*grace_period*/) override {
    return std::make_unique<Transport>(shared_from_this());
  }

 private:
  class Transport final : public EsTransport {
   public:
    explicit Transport(std::shared_ptr<FreezeFence> fence) : fence_{std::move(fence)} {}

    ServerInfo connect(std::stop_token stop) override { return client_->connect(std::move(stop)); }

    void send(EsRequest request, EsCallback done) override {
      if (is_bulk(request) && fence_->was_frozen()) {
        throw FatalError{std::format(
            "this process was frozen for over {}, so another may have written newer documents "
            "than those that it holds: start it again",
            fence_->limit_)};
      }
      client_->send(std::move(request), std::move(done));
    }

   private:
    std::shared_ptr<FreezeFence> fence_;
    std::unique_ptr<EsTransport> client_ =
        guarded_client(fence_->config_, [this] { return !fence_->was_frozen(); });
  };

  /// Whichever thread wakes first sees the gap.
  bool was_frozen() {
    const std::scoped_lock lock{mutex_};
    const auto before = std::exchange(seen_running_, since_boot());
    return frozen_ = frozen_ || seen_running_ - before > limit_;
  }

  EsConfig config_;
  milliseconds limit_;
  std::mutex mutex_;
  milliseconds seen_running_ = since_boot();
  bool frozen_ = false;
  std::jthread pulse_{[this](const std::stop_token& stop) {
    while (sleep_for(limit_ / 16, stop) && !was_frozen()) {
    }
  }};
};

}  // namespace

std::shared_ptr<EsFence> freeze_fence(EsConfig config, milliseconds limit) {
  return std::make_shared<FreezeFence>(std::move(config), limit);
}

}  // namespace freshet
