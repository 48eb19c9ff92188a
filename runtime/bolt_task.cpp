#include <freshet/runtime/bolt_task.hpp>

#include <algorithm>
#include <bit>
#include <format>
#include <ranges>
#include <utility>

namespace freshet::runtime {
namespace {
constexpr std::string_view dropped_reason = "a receipt was destroyed without an ack";

/// What a receipt carries for its emits.
///
/// Whether a bolt emits in `execute` or later may depend on the time, and ordinals must not. So an
/// input's first receipt goes on counting the input's emits. Any further one takes a place among
/// those, and counts its own below it.
struct EmitCount {
  std::uint32_t input : 31;  ///< The input's number in its task.
  std::uint32_t further : 1;
  std::uint32_t emits;
};

constexpr std::uint32_t last_number = (1U << 31U) - 1;

std::uint32_t number_of(std::uint64_t executed) { return executed & last_number; }

}  // namespace

BoltTask::BoltTask(Executor& executor, TaskId id)
    : TaskWith{executor, id},
      default_schema_{component_.outputs.schema(0)},
      default_size_{default_schema_.fields.size()},
      watched_{executor.worker().options().status != nullptr},
      executed_count_{counter("executed")},
      emitted_count_{counter("emitted")} {
  for (const TaskId sender : executor.plan().senders(id)) {
    last_control_[sender] = wire::Control::REWIND;
  }
}

void BoltTask::start() {
  bolt_ = component_.make_bolt();
  bolt_->prepare(*this);
  prepared_ = true;
}

void BoltTask::after_success() {
  vouched_claim_ = claim_->serial;
  if (std::exchange(dropped_input_, false)) {
    return executor_.report(id_, *claim_, input_->origin(), wire::Note::UNSETTLED, dropped_reason,
                            input_->to_json().text());
  }
  for (const Claim::Link& link : claim_->links) {
    const auto [known, is_new] = vouched_epochs_.try_emplace(link.source, link.epoch);
    if (!is_new && known->second >= link.epoch) continue;
    known->second = link.epoch;
    executor_.claims().witness(link, executor_.plan().tasks()[id_].component);
  }
}

void BoltTask::after_exception() {
  dropped_input_ = false;
  executor_.fail_tuple(id_, *input_, *claim_, std::current_exception());
}

inline Origin BoltTask::next_origin_unless_held() {
  const Origin& parent = input_->origin();
  const Ordinal ordinal = parent.ordinal.child(emitted_for_input_++);
  return {.source = parent.source,
          .epoch = parent.epoch,
          .sequence = parent.sequence,
          .ordinal = ordinal,
          .key = {.high = parent.key.high, .low = parent.key.low}};
}

Origin BoltTask::next_origin() {
  const Origin origin = next_origin_unless_held();
  if (held_input_ == executed_) {
    later_counts_[number_of(executed_)] = static_cast<std::uint32_t>(emitted_for_input_);
  }
  return origin;
}

std::uint64_t BoltTask::count_of(const Receipt& receipt) {
  return emitted_for(const_cast<Receipt&>(receipt));
}

bool BoltTask::is_for_input(const Receipt& receipt) const {
  return input_ != nullptr &&
         std::bit_cast<EmitCount>(count_of(receipt)).input == number_of(executed_);
}

Origin BoltTask::next_origin(Receipt& anchor) {
  if (!anchor) throw_settled_anchor(component_.name);
  auto count = std::bit_cast<EmitCount>(count_of(anchor));
  if (!count.further) {
    if (const auto later = later_counts_.extract(count.input)) count.emits = later.mapped();
    if (is_for_input(anchor)) ++emitted_for_input_;
  }
  Origin origin = anchor.origin();
  origin.ordinal = origin.ordinal.child(count.emits++);
  emitted_for(anchor) = std::bit_cast<std::uint64_t>(count);
  return origin;
}

[[gnu::noinline]] void BoltTask::send_with_defaults(Values values) { send(values, {}); }

void BoltTask::send(Values values) {
  if (input_ == nullptr || values.size() != default_size_ || held_input_ == executed_)
      [[unlikely]] {
    return send_with_defaults(values);
  }
  ++emitted_;
  router_.route(0, Tuple{default_schema_, values.data(), next_origin_unless_held(), id_}, values,
                *claim_, {});
}

void BoltTask::send(Values values, const EmitOptions& options) {
  const std::size_t stream = component_.outputs.checked_position(options.stream, values);
  router_.check_direct(stream, options.task);
  if (!prepared_ || ended()) {
    throw ConfigError{"a bolt cannot emit in prepare() or cleanup(): use a timer, or flush()"};
  }
  ++emitted_;
  const auto route = [&](const Origin& origin, Claim& claim) {
    const Tuple tuple{component_.outputs.schema(stream), values.data(), origin, id_};
    router_.route(stream, tuple, values, claim, options.task);
  };
  Claims& claims = executor_.claims();
  if (options.anchors.empty()) {
    return input_ != nullptr ? route(next_origin(), *claim_) : route({}, claims.untracked());
  }
  if (options.anchors.size() == 1) {
    Receipt& anchor = options.anchors.front();
    const Origin origin = next_origin(anchor);
    return route(origin, *static_cast<Claim*>(token_of(anchor)));
  }

  std::vector<Claims::Parent> parents;
  Receipt* last = &options.anchors.back();
  for (Receipt& anchor : options.anchors) {
    if (!anchor) throw_settled_anchor(component_.name);
    auto* const claim = static_cast<Claim*>(token_of(anchor));
    if (claim->links.empty()) continue;
    parents.push_back({.claim = claim, .sequence = anchor.origin().sequence});
    last = &anchor;
  }
  if (parents.empty()) return route(next_origin(*last), claims.untracked());
  const auto release = [&](Claim* claim) { claims.release(*claim); };
  const std::unique_ptr<Claim, decltype(release)> merged{&claims.merge(parents), release};
  route(next_origin(*last), *merged);
}

Receipt BoltTask::hold() {
  if (input_ == nullptr) throw_hold_outside_execute(component_.name);
  ++claim_->holds;
  ++held_;
  if (claim_->links.empty()) ++held_untracked_;
  const bool further = std::exchange(held_input_, executed_) == executed_;
  const EmitCount count{.input = number_of(executed_) & last_number,
                        .further = further,
                        .emits = further ? 0 : static_cast<std::uint32_t>(emitted_for_input_)};
  const auto carried = std::bit_cast<std::uint64_t>(count);
  return further ? issue(claim_, next_origin(), carried) : issue(claim_, input_->origin(), carried);
}

void BoltTask::reject_withheld(const Receipt& signal, std::uint64_t sequence,
                               std::string_view reason) {
  if (!signal) throw_settled_anchor(component_.name);
  executor_.report(id_, *static_cast<Claim*>(token_of(signal)), {.sequence = sequence},
                   wire::Note::REJECTED, reason, {});
}

void BoltTask::settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
                      std::string_view content) noexcept {
  if (dismantled_.load(std::memory_order_relaxed)) return;
  Claim& claim = *static_cast<Claim*>(token_of(receipt));
  if (outcome == Receipt::Outcome::dropped && is_for_input(receipt)) {
    // An exception may be on its way, and then it decides. `execute` finds out.
    dropped_input_ = true;
    vouched_claim_ = 0;
  } else if (outcome == Receipt::Outcome::dropped) {
    executor_.report(id_, claim, receipt.origin(), wire::Note::UNSETTLED, dropped_reason, {});
  } else if (outcome != Receipt::Outcome::acked) {
    const bool rejected = outcome == Receipt::Outcome::rejected;
    executor_.report(id_, claim, receipt.origin(),
                     rejected ? wire::Note::REJECTED : wire::Note::UNAVAILABLE, reason, content);
  }
  if (const auto count = std::bit_cast<EmitCount>(count_of(receipt)); !count.further) {
    if (!later_counts_.empty()) later_counts_.erase(count.input);
    if (is_for_input(receipt)) held_input_ = 0;
  }
  --held_;
  if (claim.links.empty()) --held_untracked_;
  executor_.claims().release(claim);
}

bool BoltTask::is_stale(const Receipt& receipt) const {
  return executor_.claims().is_stale(*static_cast<Claim*>(token_of(receipt)));
}

void BoltTask::set_full(bool full) {
  if (std::exchange(full_, full) == full) return;
  executor_.set_stalled(full);
  status_.full.set(full);
}

void BoltTask::publish_counts() {
  executed_count_.add(executed_ - executed_count_.value());
  emitted_count_.add(emitted_ - emitted_count_.value());
}

void BoltTask::publish(Clock::time_point now) {
  publish_counts();
  const std::chrono::duration<double> round = now - std::exchange(published_at_, now);
  const auto held_meanwhile = static_cast<double>(status_.pending.get());
  status_.held_seconds.set(status_.held_seconds.get() + (held_meanwhile * round.count()));
  status_.pending.set(held_);
  status_.finished.set(executed_ - held_);
}

void BoltTask::on_idle() {
  if (ended() || std::exchange(executed_at_idle_, executed_) == executed_) return;
  guard([&] { bolt_->idle(*this); });
}

void BoltTask::on_rewind(const wire::Control& rewind) {
  if (ended()) return;
  guard([&] { bolt_->rewound(); });
  router_.broadcast(rewind);
}

void BoltTask::on_control(TaskId sender, const wire::Control& control) {
  if (input_ended_) return;
  last_control_[sender] = control.kind();
  const auto kinds = last_control_ | std::views::values;
  if (control.kind() == wire::Control::FLUSH) {
    if (!std::ranges::contains(kinds, wire::Control::REWIND)) flush();
  } else if (std::ranges::count(kinds, wire::Control::END) == std::ssize(kinds)) {
    input_ended_ = true;
    if (executed_ != executed_at_flush_) flush();
  }
}

void BoltTask::flush() {
  executed_at_flush_ = executed_;
  guard([&] { bolt_->flush(*this); });
  router_.broadcast(wire::Control::FLUSH);
}

void BoltTask::try_to_end() {
  if (!input_ended_ || ended()) return;
  // The sources have ended, so no tracked tuple that is still held matters.
  if (held_untracked_ > 0) {
    if (end_deadline_ != TimerId::none) return;
    end_deadline_ =
        every(executor_.worker().options().message_timeout, [this, held = held_untracked_] mutable {
          if (std::exchange(held, held_untracked_) != held_untracked_) return;
          if (full_ || is_waiting()) return;
          throw FatalError{
              std::format("the input has ended, but {} tuples are still held: "
                          "settle their receipts in flush()",
                          held)};
        });
    return;
  }
  publish_counts();
  mark_ended();
  prepared_ = false;
  guard([&] { bolt_->cleanup(); });
  set_full(false);
  router_.broadcast(wire::Control::END);
}

void BoltTask::dismantle() {
  dismantled_ = true;
  publish_counts();
  mark_ended();
  if (std::exchange(prepared_, false)) guard([&] { bolt_->cleanup(); });
  bolt_.reset();
}

}  // namespace freshet::runtime
