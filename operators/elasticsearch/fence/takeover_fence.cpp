#include <atomic>
#include <cstddef>
#include <utility>

#include <freshet/operators/elasticsearch/client/guarded_client.hpp>
#include <freshet/operators/elasticsearch/es_fence.hpp>
#include <freshet/operators/elasticsearch/fence/boot_clock.hpp>
#include <freshet/operators/elasticsearch/fence/lease.hpp>
#include <freshet/operators/elasticsearch/pump/verdict.hpp>

namespace freshet {
namespace {

using namespace elasticsearch;
using std::chrono::milliseconds;

class TakeoverFence final : public EsFence, public std::enable_shared_from_this<TakeoverFence> {
 public:
  TakeoverFence(EsConfig config, TakeoverOptions options)
      : config_{std::move(config)}, lease_{config_, std::move(options)} {}

  std::unique_ptr<EsTransport> transport(milliseconds grace_period) override {
    return std::make_unique<Transport>(shared_from_this(), grace_period);
  }

  void release() override {
    if (unanswered_ == 0 && since_boot() >= may_land_until_.load()) lease_.release();
  }

 private:
  class Transport final : public EsTransport {
   public:
    Transport(std::shared_ptr<TakeoverFence> fence, milliseconds grace_period)
        : fence_{std::move(fence)}, grace_period_{grace_period} {}

    ServerInfo connect(std::stop_token stop) override {
      ServerInfo server = client_.connect(stop);
      lease_.acquire(grace_period_, stop);
      return server;
    }

    void send(EsRequest request, EsCallback done) override {
      if (!is_bulk(request)) return client_.send(std::move(request), std::move(done));
      lease_.check_not_lost();
      if (lease_.is_valid()) return write(std::move(request), std::move(done));
      client_.send(lease_.look(), [this, asked = since_boot(), request = std::move(request),
                                   done = std::move(done)](const EsResult& answer) mutable {
        const auto renewed = lease_.renew(asked, answer);
        if (renewed) return write(std::move(request), std::move(done));
        request.body.reset();
        done(std::unexpected{HttpError{
            .message = "cannot tell that this process may still write: " + renewed.error()}});
      });
    }

   private:
    void write(EsRequest request, EsCallback done) {
      ++fence_->unanswered_;
      client_.send(std::move(request), [this, done = std::move(done)](EsResult result) mutable {
        const bool answered = result && result->ok();
        if (!answered && judge_request(result, {}) == Verdict::lost) {
          fence_->may_land_until_ = since_boot() + grace_period_;
        }
        --fence_->unanswered_;
        done(std::move(result));
      });
    }

    /// Renews ahead of time, so that a steady flow never waits, nor a long upload breaks off.
    bool may_write() {
      if (lease_.wants_renewal() && !std::exchange(renewing_, true)) {
        client_.send(lease_.look(), [this, asked = since_boot()](const EsResult& answer) {
          std::ignore = lease_.renew(asked, answer);
          renewing_ = false;
        });
      }
      return lease_.is_valid();
    }

    std::shared_ptr<TakeoverFence> fence_;
    Lease& lease_ = fence_->lease_;
    milliseconds grace_period_;
    bool renewing_ = false;  // Of the client's thread.
    std::unique_ptr<EsTransport> owned_client_ =
        guarded_client(fence_->config_, [this] { return may_write(); });
    EsTransport& client_ = *owned_client_;
  };

  EsConfig config_;
  Lease lease_;
  std::atomic<std::size_t> unanswered_ = 0;
  std::atomic<milliseconds> may_land_until_{};
};

}  // namespace

std::shared_ptr<EsFence> takeover_fence(EsConfig config, TakeoverOptions options) {
  return std::make_shared<TakeoverFence>(std::move(config), std::move(options));
}

}  // namespace freshet
