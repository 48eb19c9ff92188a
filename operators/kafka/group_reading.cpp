#include <algorithm>
#include <deque>
#include <format>
#include <optional>
#include <ranges>
#include <utility>

#include <freshet/operators/kafka/catch_up.hpp>
#include <freshet/operators/kafka/repair.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::kafka {
namespace {

using std::chrono::seconds;

constexpr seconds commit_period{1};
constexpr seconds closing_limit{10};
constexpr seconds absence_worth_telling{5};

/// How far a partition that this task owns has come. All three are offsets of a next message.
struct Claim {
  std::int64_t emitted = 0;
  std::int64_t acked = 0;
  /// The group has taken this offset from us, so what lies before it was written by its owner.
  std::int64_t committed = 0;
  /// Set if reading went back for a doubt, to below the group's offset.
  std::optional<std::int64_t> doubt_end;
};

class GroupReading final : public Reading {
 public:
  explicit GroupReading(const Setting& setting)
      : setting_{setting},
        options_{setting.options},
        context_{setting.context},
        lag_{context_.gauge("lag_records")},
        consumer_{setting.config, options_.group, "earliest"},
        records_{options_} {
    std::ignore = consumer_.await_partitions(options_.topics);
    Offsets topics;
    for (const std::string& topic : options_.topics) {
      topics[{.topic = topic, .number = RD_KAFKA_PARTITION_UA}] = RD_KAFKA_OFFSET_INVALID;
    }
    const auto error = rd_kafka_subscribe(consumer_.handle(), list_of(topics).get());
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw ConfigError{std::format("the topics cannot be read: {}", rd_kafka_err2str(error))};
    }
    state_since_ = context_.now();
  }

  Next next(SpoutEmitter& out) override {
    if (state_ == State::joining) poll();
    if (state_ != State::reading) return Next::idle;
    const Next repairing = repair_ ? repair_->next(out, acked_chunk_) : Next::finished;
    if (repair_ && repairing == Next::finished) {
      repair_.reset();
      doubts_.clear();
    }
    if (options_.reading.once && catch_up_.done()) return repairing;

    const Fetched fetched = consumer_.take();
    for_each_run(fetched.messages, [&](const Partition& partition, std::span<const Message> run) {
      Claim& claim = claim_at(partition, run.front()->offset);
      claim.emitted = run.back()->offset + 1;
      chunks_.push_back({.number = records_.emit(run, out), .claim = &claim, .end = claim.emitted});
    });
    // Without an offset, a group that starts at the end would miss what comes before its next run.
    for (const auto& [partition, end] : fetched.ends) {
      if (!claims_.contains(partition)) has_news_ = true;
      claim_at(partition, end);
    }
    catch_up_.note(fetched, consumer_);
    return fetched.empty() && repairing != Next::more ? Next::idle : Next::more;
  }

  void acked(std::int64_t chunk) override {
    acked_chunk_ = chunk;
    for (; !chunks_.empty() && chunks_.front().number <= chunk; chunks_.pop_front()) {
      chunks_.front().claim->acked = chunks_.front().end;
      has_news_ = true;
    }
  }

  void poll() override {
    while (const Event event = consumer_.next_event()) handle(event);
    if (offered_) take_over();
    if (repair_) repair_->poll();
    if (state_ == State::handing_over) hand_over();
    if (context_.now() < next_commit_) return;
    next_commit_ = context_.now() + commit_period;
    if (state_ == State::reading) commit();
    show_progress();
  }

  void close() override {
    const auto deadline = Clock::now() + closing_limit;
    const auto wait_while = [&](auto holds) {
      while (holds() && Clock::now() < deadline) {
        if (const Event event = consumer_.next_event(std::chrono::milliseconds{20})) handle(event);
      }
    };
    wait_while([&] { return committing_; });
    commit();
    wait_while([&] { return committing_; });
    if (has_news_ || committing_) {
      log::warn("{} did not take the last offsets, so some messages will be read again",
                consumer_.name());
    }
    if (!doubts_.empty()) warn_of_doubts();
    repair_.reset();

    // Leaving the group lets the others take over at once.
    if (state_ == State::handing_over || offered_) release();
    state_ = State::closing;
    rd_kafka_error_destroy(rd_kafka_consumer_close_queue(consumer_.handle(), consumer_.events()));
    wait_while([&] { return rd_kafka_consumer_closed(consumer_.handle()) == 0; });
  }

 private:
  enum class State : std::uint8_t { joining, reading, handing_over, closing };

  struct Chunk {
    std::int64_t number;
    Claim* claim;
    std::int64_t end;
  };

  Claim& claim_at(const Partition& partition, std::int64_t offset) {
    return claims_.try_emplace(partition, offset, offset, offset).first->second;
  }

  void enter(State state) {
    state_ = state;
    state_since_ = context_.now();
  }

  void handle(const Event& event) {
    const rd_kafka_resp_err_t outcome = rd_kafka_event_error(event.get());
    const Offsets offsets = offsets_in(rd_kafka_event_topic_partition_list(event.get()));
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_OFFSET_COMMIT) {
      on_commit(outcome, offsets);
    } else if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_REBALANCE) {
      return;
    } else if (state_ == State::closing) {
      rd_kafka_assign(consumer_.handle(), nullptr);
    } else if (outcome == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
      offered_ = offsets;
    } else {
      offered_.reset();
      repair_.reset();
      enter(State::handing_over);
      last_commit_tried_ = false;
    }
  }

  /// Nothing if the group does not tell just now. auto.offset.reset cannot serve to start at the
  /// end, as it would also pass over all that is retained after an offset that has expired.
  std::optional<Offsets> starts_of(Offsets partitions) {
    for (std::int64_t& offset : partitions | std::views::values) offset = RD_KAFKA_OFFSET_STORED;
    if (!options_.start_at_end || partitions.empty()) return partitions;
    const PartitionList list = list_of(partitions);
    const auto error = rd_kafka_committed(
        consumer_.handle(), list.get(), static_cast<int>(setting_.config.connect_timeout.count()));
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
      consumer_.note_error(error, rd_kafka_err2str(error));
      return std::nullopt;
    }
    const Offsets stored = offsets_in(list.get());
    if (stored.size() < partitions.size()) return std::nullopt;
    for (const auto& [partition, offset] : stored) {
      if (offset < 0) partitions[partition] = RD_KAFKA_OFFSET_END;
    }
    return partitions;
  }

  /// A partition in doubt that comes back is simply read again from there.
  void take_over() {
    std::optional<Offsets> found = starts_of(*offered_);
    if (!found) return;
    offered_.reset();
    Offsets& starts = *found;
    for (auto& [partition, offset] : starts) {
      if (const auto doubt = doubts_.extract(partition)) {
        offset = doubt.mapped().first;
        claim_at(partition, offset).doubt_end = doubt.mapped().end;
        has_news_ = true;
      }
    }
    consumer_.assign(starts);
    catch_up_.start(starts);
    if (!doubts_.empty()) repair_.emplace(setting_, records_, doubts_);
    log::info("group {:?} gave this reader {} of the partitions", options_.group, starts.size());
    enter(State::reading);
  }

  /// The group waits for us, so the next owner's writes all come after ours.
  void hand_over() {
    const bool lost = rd_kafka_assignment_lost(consumer_.handle()) != 0;
    const bool late = context_.now() - state_since_ >= options_.handover_timeout;
    if (!lost && !late && (committing_ || acked_chunk_ < records_.last_chunk())) return;
    if (!lost && !std::exchange(last_commit_tried_, true)) commit();
    if (lost || late || !committing_) release();
  }

  void release() {
    for (const auto& [partition, claim] : claims_) {
      // Writes from before an earlier rebalance may be in flight even if nothing was read since.
      const std::int64_t end = std::max(claim.emitted, claim.doubt_end.value_or(0));
      if (claim.committed < end && options_.reading.rests_on_order() &&
          !options_.offset_is_version) {
        doubts_[partition] = {.first = claim.committed, .end = end};
      }
    }
    chunks_.clear();
    claims_.clear();
    has_news_ = false;
    commit_is_stale_ = committing_;
    consumer_.unassign();
    enter(State::joining);
  }

  void commit() {
    if (committing_ || !has_news_) return;
    Offsets offsets;
    for (const auto& [partition, claim] : claims_) offsets[partition] = claim.acked;
    committing_ =
        rd_kafka_commit_queue(consumer_.handle(), list_of(offsets).get(), consumer_.events(),
                              nullptr, nullptr) == RD_KAFKA_RESP_ERR_NO_ERROR;
    has_news_ = !committing_;
  }

  void on_commit(rd_kafka_resp_err_t outcome, const Offsets& taken) {
    committing_ = false;
    if (std::exchange(commit_is_stale_, false)) return;
    if (outcome != RD_KAFKA_RESP_ERR_NO_ERROR || taken.size() < claims_.size()) has_news_ = true;
    if (outcome != RD_KAFKA_RESP_ERR_NO_ERROR) {
      commit_trouble_ =
          std::format("{} does not take offsets: {}", consumer_.name(), rd_kafka_err2str(outcome));
      return;
    }
    commit_trouble_.clear();
    for (const auto& [partition, offset] : taken) claims_.at(partition).committed = offset;
  }

  void show_progress() {
    std::int64_t lag = 0;
    for (const auto& [partition, claim] : claims_) {
      lag += std::max<std::int64_t>(consumer_.known_end(partition) - claim.acked, 0);
    }
    lag_.set(static_cast<double>(lag));
    if (std::string reason = reason_to_wait(); reason != shown_reason_) {
      context_.set_waiting(shown_reason_ = std::move(reason));
    }
  }

  [[nodiscard]] std::string reason_to_wait() const {
    if (!consumer_.trouble().empty()) return consumer_.trouble();
    if (state_ == State::reading) return has_news_ || committing_ ? commit_trouble_ : "";
    if (context_.now() - state_since_ < absence_worth_telling) return {};
    return state_ == State::joining
               ? std::format("group {:?} has not shared out the partitions", options_.group)
               : "records are still in flight from partitions that are to be handed over";
  }

  void warn_of_doubts() const {
    for (const auto& [partition, doubt] : doubts_) {
      log::warn(
          "offsets {} to {} of {} may have been written after newer ones, and the run ends before "
          "that is repaired: reset the group's offset there",
          doubt.first, doubt.end - 1, partition.display());
    }
  }

  Setting setting_;
  const KafkaSpoutOptions& options_;
  SpoutContext& context_;
  Gauge& lag_;
  Consumer consumer_;
  Records records_;

  State state_ = State::joining;
  Clock::time_point state_since_;
  std::optional<Offsets> offered_;     // by the group, which waits for them to be taken
  std::map<Partition, Claim> claims_;  // those that anything was fetched from
  CatchUp catch_up_;
  std::deque<Chunk> chunks_;  // unacked, and emitted under `claims_`
  std::int64_t acked_chunk_ = 0;

  bool has_news_ = false;  // for the next commit
  bool committing_ = false;
  bool commit_is_stale_ = false;  // the one under way is for partitions that have gone
  bool last_commit_tried_ = false;
  Clock::time_point next_commit_;
  std::string commit_trouble_;
  std::string shown_reason_;

  Doubts doubts_;
  std::optional<Repair> repair_;
};

}  // namespace

std::unique_ptr<Reading> group_reading(const Setting& setting) {
  return std::make_unique<GroupReading>(setting);
}

}  // namespace freshet::kafka
