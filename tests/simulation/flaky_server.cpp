#include <freshet/tests/simulation/flaky_server.hpp>

#include <algorithm>
#include <optional>
#include <utility>

#include <freshet/tests/simulation/model/replies.hpp>

namespace freshet::simulation {

using namespace std::chrono_literals;
using enum Tally::Kind;

struct FlakyServer::Caller {
  const Process* process;
  std::optional<Clock::time_point> closed_at;

  [[nodiscard]] std::optional<Clock::time_point> gone_since() const {
    return closed_at ? closed_at : process->killed_at;
  }
};

struct FlakyServer::Call {
  std::shared_ptr<const Caller> caller;
  EsRequest request;
  EsCallback done;
};

class FlakyServer::Transport final : public EsTransport {
 public:
  explicit Transport(FlakyServer& server)
      : server_{server}, caller_{std::make_shared<Caller>(server.scheduler_.process())} {}
  ~Transport() override { caller_->closed_at = server_.scheduler_.now(); }

  ServerInfo connect(std::stop_token /*stop*/) override { return {}; }
  void send(EsRequest request, EsCallback done) override {
    // The sender may use the body's memory again once it has a result.
    if (request.body) request.body = std::make_shared<const std::string>(*request.body);
    server_.send({caller_, std::move(request), std::move(done)});
  }

 private:
  FlakyServer& server_;
  std::shared_ptr<Caller> caller_;
};

FlakyServer::FlakyServer(Scheduler& scheduler, Tally& tally, Clock::duration grace)
    : scheduler_{scheduler},
      random_{scheduler.random()},
      tally_{tally},
      grace_{grace},
      latency_{random_.pick({1ms, 10ms, 40ms})},
      fault_odds_{random_.pick({0UZ, 40UZ, 10UZ, 5UZ})},
      throttle_odds_{random_.pick({0UZ, 40UZ, 6UZ})} {}

std::unique_ptr<EsTransport> FlakyServer::transport() { return std::make_unique<Transport>(*this); }

void FlakyServer::crash(Clock::duration downtime) { down_until_ = scheduler_.now() + downtime; }

Clock::duration FlakyServer::delay() {
  return random_.up_to(random_.one_in(fault_odds_ * 4) ? 600ms : latency_);
}

void FlakyServer::send(Call call) {
  if (scheduler_.now() < down_until_) return reply(std::move(call), testing::unreachable());
  if (random_.one_in(fault_odds_) && disturb(call)) return;
  scheduler_.after(delay(), [this, sent = std::move(call)] mutable { serve(std::move(sent)); });
}

bool FlakyServer::disturb(Call& call) {
  const Tally::Kind fault = random_.pick(
      {refused_requests, dropped_requests, lost_replies, late_requests, doubled_requests});
  tally_.add(fault);
  if (fault == refused_requests) {
    // One document that is too large would be a dead letter.
    const bool several =
        call.request.path.contains("/_bulk") && std::ranges::count(*call.request.body, '\n') > 2;
    const int status = random_.pick({429, 503, several ? 413 : 429});
    reply(std::move(call), testing::refusal(status, "some_exception"));
    return true;
  }
  if (fault == lost_replies || fault == doubled_requests) apply(call.request, throttle_odds_);
  // As by a proxy that tries again by itself, and passes on the second reply.
  if (fault == doubled_requests && random_.one_in(2)) return false;
  if (fault == late_requests || fault == doubled_requests) {
    scheduler_.after(random_.up_to(grace_),
                     [this, request = call.request] { apply(request, throttle_odds_); });
  }
  reply(std::move(call), random_.one_in(2) ? testing::no_reply() : testing::refusal(502, ""));
  return true;
}

void FlakyServer::serve(Call call) {
  const Clock::time_point now = scheduler_.now();
  if (now - call.caller->gone_since().value_or(now) >= grace_) return;
  if (now >= down_until_) {
    HttpResponse response = apply(call.request, throttle_odds_);
    return reply(std::move(call), std::move(response));
  }
  apply(call.request, 2);
  reply(std::move(call), testing::no_reply());
}

void FlakyServer::reply(Call call, EsResult result) {
  scheduler_.after(delay(), [answered = std::move(call), answer = std::move(result)] mutable {
    if (!answered.caller->gone_since()) answered.done(std::move(answer));
  });
}

HttpResponse FlakyServer::apply(const EsRequest& request, std::size_t throttle_odds) {
  return model_.handle(request, [&] { return random_.one_in(throttle_odds); });
}

}  // namespace freshet::simulation
