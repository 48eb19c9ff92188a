#include <freshet/operators/elasticsearch/pump/pump_driver.hpp>

#include <utility>

namespace freshet::elasticsearch {

PumpDriver::PumpDriver(Pump& pump, EsTransport& transport, TaskContext& context,
                       std::function<void()> wake)
    : pump_{pump},
      transport_{transport},
      context_{context},
      post_{context.poster()},
      wake_{std::move(wake)} {}

void PumpDriver::drive(Clock::time_point now) {
  while (std::optional<Pump::Request> request = pump_.next(now)) {
    transport_.send(std::move(request->http),
                    [this, post = post_, batch = request->batch](EsResult result) {
                      post([this, batch, result = std::move(result)] {
                        pump_.on_result(batch, result, context_.now());
                        wake_();
                      });
                    });
  }
  wake_by(pump_.next_due(now), now);
}

void PumpDriver::wake_by(std::optional<Clock::time_point> due, Clock::time_point now) {
  if (!due || (timer_due_ && *timer_due_ <= *due)) return;
  if (timer_due_) context_.cancel(timer_);
  timer_due_ = due;
  timer_ = context_.after(*due - now, [this] {
    timer_due_.reset();
    wake_();
  });
}

}  // namespace freshet::elasticsearch
