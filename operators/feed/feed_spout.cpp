#include <freshet/operators/feed/feed_spout.hpp>

#include <algorithm>
#include <format>
#include <thread>
#include <unordered_set>
#include <utility>

#include <freshet/operators/feed/cursor.hpp>
#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/feed/reply/item_reader.hpp>
#include <freshet/operators/feed/round.hpp>
#include <freshet/operators/file/block_queue.hpp>
#include <freshet/topology/backoff.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using Kind = file::Record::Kind;

/// One round, read on a thread of its own.
struct Reading {
  Reading(const FeedOptions& options, feed::Since since, SpoutContext& context)
      : queue{[post = context.poster()] { post([] {}); }} {
    const auto on_waiting = [&context, post = context.poster()](std::string reason) {
      post([&context, reason = std::move(reason)] { context.set_waiting(reason); });
    };
    thread =
        std::jthread{[=, this, &options, since = std::move(since)](const std::stop_token& stop) {
          const auto deliver = [&](std::unique_ptr<file::Block> block) {
            queue.push(std::move(block), stop);
          };
          try {
            round = feed::read_round(options, since, {deliver, on_waiting}, stop);
            queue.finish(nullptr);
          } catch (...) {
            queue.finish(std::current_exception());
          }
        }};
  }

  file::BlockQueue queue;
  feed::Round round;    // once the queue is finished
  std::jthread thread;  // last, so that it stops before the rest goes
};

}  // namespace

class FeedSpout::Task {
 public:
  Task(const FeedOptions& options, SpoutContext& context)
      : options_{options},
        context_{context},
        url_{Url::parse(options.url)},
        name_{feed::name_of(options)},
        rounds_{context.counter("rounds")},
        failed_rounds_{context.counter("failed_rounds")},
        retry_pause_{std::min<Clock::duration>(1s, options.every),
                     std::min<Clock::duration>(1min, options.every)} {}

  Next next(SpoutEmitter& out) {
    if (checkpoint_ == nullptr) resume();
    if (!reading_) {
      // A feed may take the new cursor as a sign that it can forget what came before.
      if (!is_due_ || acked_ < emitted_) return Next::asleep;
      reading_.emplace(options_, since_, context_);
      is_due_ = false;
    }
    try {
      const auto [block, finished] = reading_->queue.take();
      if (block) emit(*block, out);
      if (!finished) return block ? Next::more : Next::asleep;
    } catch (const feed::Failure& failure) {
      retry_later(failure);
      return Next::asleep;
    }
    return complete_round();
  }

  void ack(std::uint64_t records) { acked_ = records; }
  void stop() { reading_.reset(); }

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  /// Not in `open`, since the runtime repeats `next` with back-off while the store is away.
  void resume() {
    Checkpoint& checkpoint = context_.checkpoint();
    if (checkpoint.forbids_repeats()) {
      throw ConfigError{
          "a feed sends its items again after a failure, so an aggregate would count them twice: "
          "index them by id, and aggregate in the search"};
    }
    if (checkpoint.position() && !options_.since_parameter.empty()) {
      since_.cursor = feed::cursor_in(url_, *checkpoint.position()).value_or("");
      if (since_.cursor.empty())
        log::info("{} has a new path, so it is read from its start", name_);
    }
    checkpoint_ = &checkpoint;
  }

  void emit(const file::Block& block, SpoutEmitter& out) {
    if (std::exchange(shows_failure_, false)) context_.set_waiting({});
    has_answered_ = true;
    for (const file::Record& record : block.records) {
      const bool is_last = &record == &block.records.back();
      ++emitted_;
      const Value message_id = is_last ? Value{emitted_} : Value{};
      if (record.kind == Kind::document || record.kind == feed::deletion) {
        out.emit({record.text.empty() ? Value{} : Value{JsonView::trusted(record.text)},
                  record.note, record.kind == feed::deletion ? Value{"delete"} : Value{}},
                 SpoutEmitOptions{.message_id = message_id, .key = record.key});
        continue;
      }
      DeadLetter letter{.key = record.key,
                        .place = std::format("{}, item {}", name_, record.line),
                        .reason = std::string{record.note}};
      letter.set_original(record.text, record.kind == Kind::oversized);
      out.reject(std::move(letter), message_id);
    }
  }

  Next complete_round() {
    const feed::Round round = std::move(reading_->round);
    reading_.reset();
    rounds_.add();
    retry_pause_.reset();
    has_answered_ = true;
    if (std::exchange(shows_failure_, false)) context_.set_waiting({});

    const bool is_last = options_.poll == Poll::one_round ||
                         (options_.poll == Poll::until_caught_up && has_caught_up(round));
    since_ = {.cursor = round.cursor,
              .drop_repeat = options_.poll == Poll::until_caught_up && round.pages == 1};
    if (!since_.cursor.empty()) checkpoint_->mark(feed::position_of(url_, since_.cursor));
    if (is_last) return Next::finished;
    poll_after(options_.poll == Poll::forever ? options_.every : 0ms);
    return Next::asleep;
  }

  /// Also true of a feed that goes round in circles, or that ignores the cursor.
  bool has_caught_up(const feed::Round& round) {
    cursors_.insert(Value{since_.cursor}.hash());
    return round.items == 0 || cursors_.contains(Value{round.cursor}.hash()) ||
           std::exchange(last_digest_, round.digest) == round.digest ||
           cursors_.size() >= options_.max_pages;
  }

  void retry_later(const feed::Failure& failure) {
    reading_.reset();
    failed_rounds_.add();
    const bool is_mistake =
        !has_answered_ && dynamic_cast<const feed::Refusal*>(&failure) != nullptr;
    if (options_.poll != Poll::forever || is_mistake) throw Unreachable{failure.what(), is_mistake};
    // The reason for a wait is logged only once that has lasted.
    if (!std::exchange(shows_failure_, true)) log::warn("{}; trying again", failure.what());
    context_.set_waiting(failure.what());
    poll_after(retry_pause_.next());
  }

  void poll_after(Clock::duration pause) {
    context_.after(pause, [this] { is_due_ = true; });
  }

  const FeedOptions& options_;
  SpoutContext& context_;
  Url url_;
  std::string name_;
  Counter& rounds_;
  Counter& failed_rounds_;
  Backoff retry_pause_;
  Checkpoint* checkpoint_ = nullptr;
  feed::Since since_;
  std::uint64_t emitted_ = 0;  // not the sequence number, which goes on from an earlier spout's
  std::uint64_t acked_ = 0;
  bool is_due_ = true;
  bool has_answered_ = false;
  bool shows_failure_ = false;
  std::unordered_set<std::uint64_t> cursors_;  // of this run's rounds, while catching up
  std::optional<std::uint64_t> last_digest_;
  std::optional<Reading> reading_;
};

FeedSpout::FeedSpout(FeedOptions options) : options_{std::move(options)} { options_.validate(); }

FeedSpout::~FeedSpout() = default;

SpoutDeclaration FeedSpout::declare() const { return {.fields = {"source", "id", "action"}}; }

void FeedSpout::open(SpoutContext& context) {
  if (context.task().parallelism > 1) {
    throw ConfigError{"a feed is read in order by one task: give the parallelism to its bolts"};
  }
  task_ = std::make_unique<Task>(options_, context);
}

Next FeedSpout::next(SpoutEmitter& out) { return task_->next(out); }

void FeedSpout::ack(Value message_id) {
  task_->ack(static_cast<std::uint64_t>(message_id.as_integer()));
}

void FeedSpout::describe(const Tuple& record, DeadLetter& letter) const {
  letter.place = std::format("{}, id {}", task_->name(), record["id"].as_text());
  letter.set_original(feed::spell_item(options_.layout, record["source"].data(),
                                       record["id"].as_text(), !record["action"].is_null()));
}

void FeedSpout::close() { task_->stop(); }

}  // namespace freshet
