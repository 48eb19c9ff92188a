#include <freshet/operators/sql/sync/compare/inline_bolt.hpp>

#include <condition_variable>
#include <mutex>
#include <utility>

#include <freshet/operators/sql/database.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::sql::syncing {

struct InlineBolt::Mailbox {
  std::mutex mutex;
  std::condition_variable_any arrived;
  std::vector<Callback> callbacks;
};

InlineBolt::InlineBolt(std::unique_ptr<Bolt> bolt, TaskInfo task, std::stop_token stop)
    : task_{std::move(task)},
      stop_{std::move(stop)},
      mailbox_{std::make_shared<Mailbox>()},
      input_schema_{Schema::intern({"source", std::string{default_stream}, record_fields()})},
      output_schema_{
          Schema::intern({"transform", std::string{default_stream}, bolt->declare().fields})},
      inputs_{.bolt = task_.component, .subscriptions = {{.schema = &input_schema_}}},
      bolt_{std::move(bolt)} {
  bolt_->prepare(*this);
}

InlineBolt::~InlineBolt() {
  transforming_ = false;
  try {
    bolt_->cleanup();
  } catch (const std::exception& error) {
    log::warn("{}: {}", task_.component, error.what());
  }
}

void InlineBolt::transform(std::span<Draft> drafts, std::int64_t version) {
  transforming_ = true;
  for (Draft& draft : drafts) {
    if (draft.state != Draft::State::present) continue;
    if (full_) run_until([this] { return !full_; });
    feed(draft, version);
  }
  bolt_->flush(*this);
  run_until([this] { return held_ == 0; });
}

void InlineBolt::feed(Draft& draft, std::int64_t version) {
  const std::string document = std::exchange(draft.document, {});
  draft.state = Draft::State::absent;
  const auto values =
      Record{.source = JsonView::trusted(document), .id = draft.id, .version = version}.values();
  executing_ = &draft;
  try {
    bolt_->execute(Tuple{input_schema_, values.data(), {.source = 0, .sequence = ++sequence_}},
                   *this);
  } catch (const FatalError&) {
    throw;
  } catch (const Unavailable&) {
    throw;
  } catch (const std::exception&) {
    draft.state = Draft::State::unfit;
  }
  executing_ = nullptr;
}

void InlineBolt::run_until(const std::function<bool()>& done) {
  for (;;) {
    if (outage_) throw Unavailable{*outage_};
    if (!done()) bolt_->idle(*this);
    if (done() && !outage_) return;
    if (stop_.stop_requested()) throw Cancelled{};
    if (outage_ || timers_.fire_one(now(), Clock::now)) continue;
    std::unique_lock lock{mailbox_->mutex};
    mailbox_->arrived.wait_until(lock, stop_,
                                 timers_.next_due().value_or(now() + std::chrono::hours{1}),
                                 [this] { return !mailbox_->callbacks.empty(); });
    std::vector<Callback> callbacks = std::exchange(mailbox_->callbacks, {});
    lock.unlock();
    for (Callback& callback : callbacks) callback();
  }
}

TimerId InlineBolt::after(Clock::duration delay, Callback callback) {
  return timers_.add(now() + delay, std::move(callback));
}

TimerId InlineBolt::every(Clock::duration period, Callback callback) {
  return timers_.add(now() + period, std::move(callback), period);
}

Poster InlineBolt::poster() {
  return [mailbox = mailbox_](Callback callback) {
    const std::scoped_lock lock{mailbox->mutex};
    mailbox->callbacks.push_back(std::move(callback));
    mailbox->arrived.notify_one();
  };
}

void InlineBolt::set_waiting(std::string reason) {
  if (!reason.empty()) log::warn("{}: the comparison waits: {}", task_.component, reason);
}

Receipt InlineBolt::hold() {
  ++held_;
  return issue(executing_, {.source = 0, .sequence = sequence_}, 0);
}

void InlineBolt::send(Values values, const EmitOptions& options) {
  if (!transforming_ || options.stream != default_stream) return;
  auto* const draft =
      options.anchors.empty() ? executing_ : static_cast<Draft*>(token_of(options.anchors.back()));
  const Record record = output_.read(Tuple{output_schema_, values.data()});
  if (draft == nullptr || record.id != Value{draft->id}) {
    throw ConfigError{
        "a transform splits records or changes their ids, but each row must give one document, "
        "under its key: select the parts as rows of their own"};
  }
  draft->state = record.is_delete() ? Draft::State::absent : Draft::State::present;
  draft->document = record.source.data();
}

void InlineBolt::settle(const Receipt& receipt, Receipt::Outcome outcome, std::string_view reason,
                        std::string_view /*content*/) noexcept {
  --held_;
  if (!transforming_) return;
  if (outcome == Receipt::Outcome::failed) {
    outage_ = reason;
  } else if (outcome != Receipt::Outcome::acked) {
    static_cast<Draft*>(token_of(receipt))->state = Draft::State::unfit;
  }
}

void InlineBolt::reject_withheld(const Receipt& /*signal*/, std::uint64_t /*sequence*/,
                                 std::string_view /*reason*/) {
  throw ConfigError{"a transform gets no signals"};
}

}  // namespace freshet::sql::syncing
