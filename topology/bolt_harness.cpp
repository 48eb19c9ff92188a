#include <freshet/topology/bolt_harness.hpp>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <utility>

#include <freshet/topology/outputs.hpp>
#include <freshet/topology/timer_queue.hpp>

namespace freshet {
namespace {

struct Posts {
  std::mutex mutex;
  std::condition_variable arrived;
  std::deque<Callback> callbacks;
};

struct Input {
  std::size_t number;
  Origin origin;
  BoltHarness::Fate fate = BoltHarness::Fate::held;
  std::string reason;
  std::size_t holds = 1;
  std::uint64_t emitted = 0;
};

}  // namespace

/// The context and the emitter that the bolt sees.
class BoltHarness::Stage final : public BoltContext, public Emitter {
 public:
  Stage(std::unique_ptr<Bolt> bolt, Fields fields, Options options)
      : info_{std::move(options.task)},
        schema_{&Schema::intern({"input", std::string{default_stream}, std::move(fields)})},
        inputs_{.bolt = info_.component,
                .parallelism = info_.parallelism,
                .subscriptions = {{.schema = schema_, .grouping = std::move(options.grouping)}},
                .order = options.order,
                .disordered_by = options.order == Order::kept ? "" : "input",
                .unordered = options.unordered},
        outputs_{info_.component, bolt->declare().fields, bolt->declare().streams},
        bolt_{std::move(bolt)} {}

  ~Stage() override {
    timers_.clear();
    run_posts(false);
    bolt_.reset();
  }

  [[nodiscard]] const TaskInfo& task() const override { return info_; }
  [[nodiscard]] Clock::time_point now() const override { return now_; }
  TimerId after(Clock::duration delay, Callback callback) override {
    return timers_.add(now_ + delay, std::move(callback));
  }
  TimerId every(Clock::duration period, Callback callback) override {
    return timers_.add(now_ + period, std::move(callback), period);
  }
  void cancel(TimerId timer) override { timers_.cancel(timer); }
  Poster poster() override {
    return [posts = posts_](Callback callback) {
      const std::scoped_lock lock{posts->mutex};
      posts->callbacks.push_back(std::move(callback));
      posts->arrived.notify_one();
    };
  }
  Counter& counter(std::string_view name) override { return counters_[std::string{name}]; }
  Gauge& gauge(std::string_view name) override { return gauges_[std::string{name}]; }
  void set_waiting(std::string reason) override { waiting_ = std::move(reason); }
  [[nodiscard]] std::stop_token abort_token() const override { return {}; }
  Emitter& emitter() override { return *this; }
  [[nodiscard]] const BoltInputs& inputs() const override { return inputs_; }
  void set_full(bool full) override { full_ = full; }
  [[nodiscard]] std::uint64_t acked_prefix(std::uint32_t /*source*/) const override {
    return prefix_;
  }

  Receipt hold() override {
    if (current_ == nullptr) throw_hold_outside_execute(info_.component);
    ++current_->holds;
    return issue(current_, current_->origin, current_->emitted);
  }

  void reject_withheld(const Receipt& /*signal*/, std::uint64_t sequence,
                       std::string_view reason) override {
    for (Input& input : fed_) {
      if (input.origin.epoch != epoch_ || input.origin.sequence != sequence) continue;
      input.fate = Fate::rejected;
      input.reason = reason;
    }
  }

 private:
  friend class BoltHarness;

  void send(Values values) override { send(values, {}); }

  void send(Values values, const EmitOptions& options) override {
    const std::size_t stream = outputs_.checked_position(options.stream, values);
    std::vector<std::size_t> anchors;
    Input* last = options.anchors.empty() ? current_ : nullptr;
    if (last != nullptr) anchors.push_back(last->number);
    for (const Receipt& anchor : options.anchors) {
      if (!anchor) throw_settled_anchor(info_.component);
      last = static_cast<Input*>(token_of(anchor));
      anchors.push_back(last->number);
    }
    Origin origin;
    if (last != nullptr) {
      origin = last->origin;
      origin.ordinal = origin.ordinal.child(last->emitted++);
    }
    const Tuple borrowed{outputs_.schema(stream), values.data(), origin};
    emitted_.push_back({.tuple = borrowed, .anchors = std::move(anchors), .task = options.task});
  }

  void settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
              std::string_view /*content*/) noexcept override {
    Input& input = *static_cast<Input*>(token_of(receipt));
    if (outcome == Receipt::Outcome::acked) return release(input, Fate::acked, {});
    release(input, outcome == Receipt::Outcome::rejected ? Fate::rejected : Fate::failed, reason);
  }

  [[nodiscard]] bool is_stale(const Receipt& receipt) const override {
    return receipt.origin().epoch < epoch_;
  }

  static void release(Input& input, Fate fate, std::string_view reason) {
    --input.holds;
    if (fate == Fate::acked && (input.holds > 0 || input.fate != Fate::held)) return;
    input.fate = fate;
    input.reason = reason;
  }

  void execute(Input& input, Values values) {
    current_ = &input;
    try {
      bolt_->execute(Tuple{*schema_, values.data(), input.origin}, *this);
      release(input, Fate::acked, {});
    } catch (const FatalError&) {
      current_ = nullptr;
      throw;
    } catch (const BadRecord& error) {
      release(input, Fate::rejected, error.what());
    } catch (const std::exception& error) {
      release(input, Fate::failed, error.what());
    }
    current_ = nullptr;
  }

  /// Takes posted callbacks until there are none, and calls them if `call`.
  void run_posts(bool call) {
    for (std::unique_lock lock{posts_->mutex}; !posts_->callbacks.empty(); lock.lock()) {
      Callback callback = std::move(posts_->callbacks.front());
      posts_->callbacks.pop_front();
      lock.unlock();
      if (call) callback();
    }
  }

  TaskInfo info_;
  const Schema* schema_;
  BoltInputs inputs_;
  Outputs outputs_;
  Clock::time_point now_{std::chrono::hours{1}};
  TimerQueue timers_;
  std::shared_ptr<Posts> posts_ = std::make_shared<Posts>();
  std::map<std::string, Counter, std::less<>> counters_;
  std::map<std::string, Gauge, std::less<>> gauges_;
  std::deque<Input> fed_;
  Input* current_ = nullptr;
  std::vector<Emitted> emitted_;
  std::string waiting_;
  bool full_ = false;
  std::uint32_t epoch_ = 0;
  std::uint64_t prefix_ = 0;
  std::uint64_t next_sequence_ = 0;
  std::unique_ptr<Bolt> bolt_;
};

BoltHarness::BoltHarness(std::unique_ptr<Bolt> bolt, Fields fields)
    : BoltHarness{std::move(bolt), std::move(fields), Options{}} {}

BoltHarness::BoltHarness(std::unique_ptr<Bolt> bolt, Fields fields, Options options)
    : stage_{std::make_unique<Stage>(std::move(bolt), std::move(fields), std::move(options))} {
  stage_->bolt_->check(stage_->inputs_);
  stage_->bolt_->prepare(*stage_);
}

BoltHarness::~BoltHarness() = default;

std::size_t BoltHarness::feed(Values values, std::optional<std::uint64_t> sequence) {
  check_values(*stage_->schema_, values);
  const std::uint64_t place = sequence.value_or(stage_->next_sequence_);
  stage_->next_sequence_ = place + 1;
  const Origin origin{
      .source = 0, .epoch = stage_->epoch_, .sequence = place, .key = {.high = 1, .low = place}};
  Input& input = stage_->fed_.emplace_back(stage_->fed_.size(), origin);
  stage_->execute(input, values);
  return input.number;
}

void BoltHarness::advance(Clock::duration time) {
  const Clock::time_point end = stage_->now_ + time;
  do {
    stage_->run_posts(true);
    stage_->now_ = std::clamp(stage_->timers_.next_due().value_or(end), stage_->now_, end);
  } while (stage_->timers_.fire_one(stage_->now_, [this] { return now(); }));
}

bool BoltHarness::await_post(Clock::duration limit) {
  Posts& posts = *stage_->posts_;
  {
    std::unique_lock lock{posts.mutex};
    if (!posts.arrived.wait_for(lock, limit, [&] { return !posts.callbacks.empty(); }))
      return false;
  }
  advance();
  return true;
}

void BoltHarness::idle() { stage_->bolt_->idle(*stage_); }
void BoltHarness::flush() { stage_->bolt_->flush(*stage_); }
void BoltHarness::cleanup() { stage_->bolt_->cleanup(); }

void BoltHarness::rewind() {
  ++stage_->epoch_;
  stage_->next_sequence_ = stage_->prefix_;
  stage_->bolt_->rewound();
}

void BoltHarness::set_acked_prefix(std::uint64_t prefix) { stage_->prefix_ = prefix; }

const std::vector<BoltHarness::Emitted>& BoltHarness::emitted() const { return stage_->emitted_; }
BoltHarness::Fate BoltHarness::fate(std::size_t input) const { return stage_->fed_.at(input).fate; }

const std::string& BoltHarness::reason(std::size_t input) const {
  return stage_->fed_.at(input).reason;
}

std::vector<std::size_t> BoltHarness::inputs(Fate fate) const {
  std::vector<std::size_t> numbers;
  for (const Input& input : stage_->fed_) {
    if (input.fate == fate) numbers.push_back(input.number);
  }
  return numbers;
}

bool BoltHarness::full() const { return stage_->full_; }
const std::string& BoltHarness::waiting() const { return stage_->waiting_; }

std::uint64_t BoltHarness::counter(std::string_view name) const {
  return stage_->counter(name).value();
}

Clock::time_point BoltHarness::now() const { return stage_->now_; }

}  // namespace freshet
