#include <freshet/operators/elasticsearch/state/exchange.hpp>

#include <memory>
#include <optional>
#include <random>
#include <utility>

namespace freshet::elasticsearch {

class Exchange::JobBatch final : public Batch {
 public:
  explicit JobBatch(Exchange& exchange) : exchange_{exchange} {}

  /// Goes with each `Pump::add`. Items come in the order of their numbers.
  void push(std::size_t item) {
    if (std::exchange(empty_, false)) first_ = item;
  }

 private:
  std::expected<void, std::string> read(const HttpResponse& response, std::span<Item> sent,
                                        Attempt attempt) override {
    return exchange_.job_->read(response, sent, first_, attempt);
  }

  void conclude(std::span<Item> items, std::size_t sent, Clock::time_point /*now*/) override {
    for (Item& item : items.first(sent)) {
      item.finished = item.verdict == Verdict::done || item.verdict == Verdict::reject;
      if (item.finished) ++exchange_.finished_;
      if (item.verdict == Verdict::reject) {
        exchange_.job_->reject(first_ + item.position, *item.reason);
      }
    }
  }

  void clear() override { empty_ = true; }

  Exchange& exchange_;
  std::size_t first_ = 0;
  bool empty_ = true;
};

Exchange::Exchange(Route route, const PumpOptions& options, EsTransport& transport, InnerTask& task)
    : route_{std::move(route)},
      task_{task},
      pump_{options, [this] { return std::make_unique<JobBatch>(*this); }, 0,
            std::random_device{}()},
      driver_{pump_, transport, task, [this] { step(); }} {}

void Exchange::run(const Job& job) {
  if (task_.abort_token().stop_requested()) throw Unavailable{"the run is being given up"};
  job_ = &job;
  added_ = finished_ = 0;
  step();
  task_.run_until([&] { return finished_ == job.items; });
  job_ = nullptr;
}

void Exchange::step() {
  if (job_ == nullptr) return;
  const Clock::time_point now = task_.now();
  // Items are added only as the pump gets to them, so that its batches can adapt on the way.
  while (added_ < job_->items && !pump_.backlogged()) {
    text_.clear();
    job_->append(text_, added_);
    static_cast<JobBatch&>(pump_.room_for(route_, text_.size())).push(added_++);
    pump_.add({text_});
    if (pump_.changed()) driver_.drive(now);
  }
  if (added_ == job_->items) pump_.hurry();
  driver_.drive(now);
  if (std::string waiting = pump_.waiting(now); waiting != waiting_) {
    task_.set_waiting(waiting_ = std::move(waiting));
  }
}

}  // namespace freshet::elasticsearch
