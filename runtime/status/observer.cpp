#include <freshet/runtime/status/observer.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <pthread.h>

#include <freshet/runtime/status/board.hpp>
#include <freshet/runtime/status/sampler.hpp>
#include <freshet/runtime/status/status_server.hpp>
#include <freshet/topology/log_settings.hpp>

namespace freshet::runtime {
namespace {

using namespace std::chrono_literals;

/// A prime, so that it keeps step with no timer of an operator's.
constexpr auto glance_period = 17ms;
constexpr auto unwatched_period = 500ms;
constexpr auto sample_period = 1s;

}  // namespace

class Observer::Thread {
 public:
  explicit Thread(Worker& worker)
      : worker_{worker},
        board_{worker.options().status ? &worker.options().status->board() : nullptr},
        sampler_{worker},
        listener_{[&worker](log::Level level, std::string_view message) {
          worker.journal().add_error(level, message);
        }} {
    if (board_ != nullptr) board_->begin(worker.plan(), worker.options());
    publish(Clock::now());
    thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
  }

  void finish(const Report& report) {
    thread_ = {};
    if (!report.error.empty()) worker_.journal().add_error(log::Level::error, report.error);
    publish(Clock::now());
    if (board_ != nullptr) board_->end(report);
  }

 private:
  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "observer");
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any alarm;
    const auto stopped = [&] { return stop.stop_requested(); };
    // The first sample comes early, since a start seldom takes long.
    Clock::time_point sample_at = Clock::now() + 200ms;
    while (!alarm.wait_for(lock, stop, watched() ? glance_period : unwatched_period, stopped)) {
      const Clock::time_point now = Clock::now();
      sampler_.glance(now);
      take_samples_of_peers(now);
      if (now < sample_at) continue;
      sample_at = std::max(sample_at, now - 100ms) + sample_period;
      publish(now);
    }
  }

  [[nodiscard]] bool watched_by_peer() const {
    return std::ranges::any_of(worker_.peer_news().links(),
                               [](const PeerNews::Link& link) { return link.wants_samples.get(); });
  }
  [[nodiscard]] bool watched() const { return board_ != nullptr || watched_by_peer(); }

  void take_samples_of_peers(Clock::time_point now) {
    for (const auto& [peer, bytes] : worker_.peer_news().take_samples()) {
      wire::WorkerSample sample;
      if (board_ != nullptr && sample.ParseFromString(bytes)) {
        board_->take(peer, std::move(sample), now);
      }
    }
  }

  void publish(Clock::time_point now) {
    wire::WorkerSample sample = sampler_.sample(now);
    if (watched_by_peer()) worker_.peer_news().set_own_sample(sample.SerializeAsString());
    if (board_ != nullptr) board_->take(worker_.options().cluster.worker, std::move(sample), now);
  }

  Worker& worker_;
  Board* board_;
  Sampler sampler_;
  log::Listener listener_;
  std::jthread thread_;
};

Observer::Observer(Worker& worker) {
  if (worker.options().status || worker.has_peers()) thread_ = std::make_unique<Thread>(worker);
}

Observer::~Observer() = default;

void Observer::finish(const Report& report) {
  if (thread_) thread_->finish(report);
}

}  // namespace freshet::runtime
