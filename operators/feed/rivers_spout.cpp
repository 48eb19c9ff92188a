#include <freshet/operators/feed/rivers_spout.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <thread>
#include <utility>

#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/feed/rivers/schedule.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {

using namespace std::chrono_literals;

/// Listings and polls block, so each has a thread, which posts its result to the task's.
class RiversSpout::Task {
 public:
  Task(const RiversSpout& spout, SpoutContext& context)
      : options_{spout.options_},
        poll_{spout.poll_},
        context_{context},
        post_{context.poster()},
        cluster_{spout.cluster_},
        schedule_{options_} {
    cluster_.connect(context.abort_token());
  }

  Next next(SpoutEmitter& out) {
    if (checkpoint_ == nullptr) checkpoint_ = &context_.checkpoint();
    if (mistake_) throw FatalError{*mistake_};
    for (const auto& [name, error] : std::exchange(ended_, {})) {
      out.emit({name, error.empty() ? Value{} : Value{error}}, SpoutEmitOptions{.signal = true});
    }
    const std::string troubles = schedule_.troubles();
    if (schedule_.finished()) {
      if (!troubles.empty()) throw FatalError{troubles};
      return Next::finished;
    }
    context_.set_waiting(listing_trouble_.empty() ? troubles : listing_trouble_);
    context_.gauge("rivers").set(static_cast<double>(schedule_.active()));
    context_.gauge("failing_rivers").set(static_cast<double>(schedule_.failing()));
    start_what_is_due(context_.now());
    return Next::asleep;
  }

  void stop() {
    for (std::jthread& poll : polls_ | std::views::values) poll.request_stop();
    lister_ = {};
    polls_.clear();
    stopped_ = true;
  }

 private:
  void start_what_is_due(Clock::time_point now) {
    for (River& river : schedule_.start_due(now)) start_poll(std::move(river));
    Clock::time_point wake_at = schedule_.next_start(now);
    if (!lister_.joinable()) {
      const Clock::time_point list_at = std::max(schedule_.next_listing(), rest_until_);
      if (list_at <= now) start_listing(now);
      if (list_at > now) wake_at = std::min(wake_at, list_at);
    }
    context_.cancel(timer_);
    if (wake_at != Clock::time_point::max()) timer_ = context_.after(wake_at - now, [] {});
  }

  void start_listing(Clock::time_point asked) {
    lister_ = std::jthread{[this, asked](const std::stop_token& stop) {
      try {
        report([this, asked, listing = feed::list_rivers(cluster_, options_.definitions, stop)] {
          on_listing(listing, asked);
        });
      } catch (const std::exception& error) {
        const bool is_outage = dynamic_cast<const Unavailable*>(&error) != nullptr;
        report([this, is_outage, reason = std::string{error.what()}] {
          on_listing_failure(reason, is_outage);
        });
      }
    }};
  }

  void on_listing(const feed::Listing& listing, Clock::time_point asked) {
    lister_.join();
    listing_trouble_.clear();
    has_listed_ = true;
    for (const std::string& name : schedule_.update(listing, asked)) polls_.at(name).request_stop();
    // However many rivers fall due, reading their definitions takes a small part of the time.
    const Clock::time_point now = context_.now();
    rest_until_ = now + std::clamp<Clock::duration>((now - asked) * 4, 100ms, 2s);
    // Saving this fails once another process has taken over, which ends this one.
    if (now >= fence_at_) {
      checkpoint_->mark(RecordKey::random().hex());
      fence_at_ = now + options_.refresh;
    }
  }

  void on_listing_failure(const std::string& reason, bool is_outage) {
    lister_.join();
    listing_trouble_ = reason;
    rest_until_ = context_.now() + 1s;
    if (options_.once || (!is_outage && !has_listed_)) mistake_ = reason;
  }

  void start_poll(River river) {
    std::jthread& thread = polls_[river.name];
    thread = std::jthread{[this, river = std::move(river)](std::stop_token stop) {
      std::string error;
      try {
        error = poll_(river, std::move(stop));
      } catch (const std::exception& exception) {
        error = exception.what();
      }
      report([this, name = river.name, error = log::printable(error)] { on_poll(name, error); });
    }};
  }

  void on_poll(const std::string& name, const std::string& error) {
    polls_.erase(name);
    context_.counter(error.empty() ? "polls" : "failed_polls").add();
    schedule_.ended(name, error, context_.now());
    ended_.emplace_back(name, error);
  }

  /// From any thread. What arrives after the stop finds its thread gone.
  void report(Callback result) {
    post_([this, result = std::move(result)] mutable {
      if (!stopped_) result();
    });
  }

  const RiversOptions& options_;
  const RiverPoll& poll_;
  SpoutContext& context_;
  Poster post_;
  EsClient cluster_;
  feed::RiverSchedule schedule_;
  Checkpoint* checkpoint_ = nullptr;
  TimerId timer_ = TimerId::none;
  Clock::time_point rest_until_;
  Clock::time_point fence_at_;
  bool has_listed_ = false;
  bool stopped_ = false;
  std::string listing_trouble_;
  std::optional<std::string> mistake_;
  std::vector<std::pair<std::string, std::string>> ended_;  // names and errors, to be emitted
  // Last, so that they stop before the rest goes.
  std::jthread lister_;
  std::map<std::string, std::jthread> polls_;
};

RiversSpout::RiversSpout(EsConfig cluster, RiversOptions options, RiverPoll poll)
    : cluster_{std::move(cluster)}, options_{std::move(options)}, poll_{std::move(poll)} {
  options_.validate();
}

RiversSpout::~RiversSpout() = default;

SpoutDeclaration RiversSpout::declare() const { return {.fields = {"river", "error"}}; }

void RiversSpout::open(SpoutContext& context) {
  if (context.task().parallelism > 1) throw ConfigError{"one task keeps all the rivers"};
  task_ = std::make_unique<Task>(*this, context);
}

Next RiversSpout::next(SpoutEmitter& out) { return task_->next(out); }

void RiversSpout::close() { task_->stop(); }

}  // namespace freshet
