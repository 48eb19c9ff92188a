#pragma once

#include <memory>

#include <freshet/tests/simulation/machine/scheduler.hpp>
#include <freshet/tests/simulation/model/model_server.hpp>
#include <freshet/tests/simulation/tally.hpp>

namespace freshet::simulation {

/// The model server behind a way that delays, refuses, drops and doubles requests, and loses
/// replies. What it has stored survives its crashes.
class FlakyServer {
 public:
  /// A request that its sender has given up lands within `grace`, or never.
  FlakyServer(Scheduler& scheduler, Tally& tally, Clock::duration grace);

  /// For the running process.
  std::unique_ptr<EsTransport> transport();
  /// Requests that are under way may have been applied in part.
  void crash(Clock::duration downtime);

  [[nodiscard]] const testing::ModelServer& model() const { return model_; }

 private:
  class Transport;
  struct Caller;
  struct Call;

  void send(Call call);
  /// True if a fault has dealt with the call.
  bool disturb(Call& call);
  void serve(Call call);
  void reply(Call call, EsResult result);
  HttpResponse apply(const EsRequest& request, std::size_t throttle_odds);
  Clock::duration delay();

  Scheduler& scheduler_;
  Random& random_;
  Tally& tally_;
  Clock::duration grace_;
  Clock::duration latency_;
  std::size_t fault_odds_;
  std::size_t throttle_odds_;
  Clock::time_point down_until_;
  testing::ModelServer model_;
};

}  // namespace freshet::simulation
