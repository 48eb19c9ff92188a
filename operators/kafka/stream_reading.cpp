#include <algorithm>
#include <deque>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/kafka/catch_up.hpp>
#include <freshet/operators/kafka/reading.hpp>
#include <freshet/operators/kafka/records.hpp>
#include <freshet/operators/kafka/turns.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet::kafka {
namespace {

/// Each round of turns costs a write, so it takes all that has come, up to this much.
constexpr std::size_t round_bytes = std::size_t{4} << 20U;
constexpr std::chrono::milliseconds round_period{50};
constexpr std::size_t most_turns = 4096;
constexpr std::size_t chunk_messages = 512;
constexpr std::chrono::seconds discovery_period{30};

/// Messages go from the consumer to `waiting_`, and from there to the stream in the order of turns
/// that are saved. A restart first fetches all that its turns name, and then goes on alike.
class StreamReading final : public Reading {
 public:
  explicit StreamReading(const Setting& setting)
      : options_{setting.options},
        context_{setting.context},
        checkpoint_{context_.checkpoint()},
        lag_{context_.gauge("lag_records")},
        consumer_{setting.config, options_.group, "error"},
        records_{options_},
        turns_{options_.turns ? options_.turns : file_checkpoints(context_.task().state_dir),
               std::format("turns {}/{} {}", context_.task().topology, context_.task().component,
                           options_.turns_key)},
        emitted_{parse_position(checkpoint_.position().value_or(""))},
        acked_{emitted_} {
    if (options_.start_at_end) {
      throw ConfigError{"a transactional stream reads its topics from the beginning: drop start"};
    }
    Offsets ends;
    for (const Partition& partition : consumer_.await_partitions(options_.topics)) {
      const auto [first, end] = bounds_of(partition, setting.config.connect_timeout);
      ends[partition] = end;
      fetched_[partition] = emitted_.contains(partition) ? emitted_[partition] : first;
      check_position(partition, first, end);
    }
    turns_.keep_if_between(emitted_, ends);
    due_ = turns_.all();
    for (const Turn& turn : due_) missing_[turn.partition] = turn.end;
    consumer_.assign(fetched_);
    catch_up_.start(fetched_);
    next_discovery_ = context_.now() + discovery_period;
  }

  Next next(SpoutEmitter& out) override {
    if (!missing_.empty()) return fetch_missing();
    if (due_.empty() && !plan_round()) {
      return options_.reading.once && catch_up_.done() ? Next::finished : Next::idle;
    }
    if (unsaved_) turns_.save();
    unsaved_ = false;
    if (!due_.empty()) emit_chunk(out);
    return Next::more;
  }

  void acked(std::int64_t chunk) override {
    for (; !chunks_.empty() && chunks_.front().first <= chunk; chunks_.pop_front()) {
      acked_[chunks_.front().second.partition] = chunks_.front().second.end;
    }
  }

  void poll() override {
    while (consumer_.next_event()) {
    }
    if (consumer_.trouble() != shown_trouble_) {
      context_.set_waiting(shown_trouble_ = consumer_.trouble());
    }
    std::int64_t lag = 0;
    for (const auto& [partition, offset] : emitted_) {
      lag += std::max<std::int64_t>(consumer_.known_end(partition) - offset, 0);
    }
    lag_.set(static_cast<double>(lag));
    if (context_.now() >= next_discovery_ && shown_trouble_.empty()) discover_partitions();
  }

 private:
  std::pair<std::int64_t, std::int64_t> bounds_of(const Partition& partition,
                                                  std::chrono::milliseconds limit) {
    std::pair<std::int64_t, std::int64_t> bounds;
    const auto error = rd_kafka_query_watermark_offsets(
        consumer_.handle(), partition.topic.c_str(), partition.number, &bounds.first,
        &bounds.second, static_cast<int>(limit.count()));
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return bounds;
    throw Unreachable{std::format("{} does not tell the offsets of {}: {}", consumer_.name(),
                                  partition.display(), rd_kafka_err2str(error))};
  }

  void check_position(const Partition& partition, std::int64_t first, std::int64_t end) const {
    const std::int64_t offset = fetched_.at(partition);
    if (offset >= first && offset <= end) return;
    throw FatalError{std::format(
        "the stream stands at offset {} of {}, which now reaches from {} to {}, so its totals "
        "could not stay exact: delete its state to start from the beginning",
        offset, partition.display(), first, end)};
  }

  /// Moves the messages below `limits`, or all, to `waiting_`. Returns their size.
  std::size_t keep(Fetched& fetched, const Offsets* limits) {
    std::size_t bytes = 0;
    auto message = fetched.messages.begin();
    for_each_run(fetched.messages, [&](const Partition& partition, auto run) {
      const auto end = message + std::ssize(run);
      std::deque<Message>& waiting = waiting_[partition];
      std::int64_t& next = fetched_.at(partition);
      const bool wanted = limits == nullptr || limits->contains(partition);
      for (; message != end; ++message) {
        if (!wanted || (limits != nullptr && (*message)->offset >= limits->at(partition))) continue;
        next = (*message)->offset + 1;
        bytes += (*message)->len + (*message)->key_len + sizeof(rd_kafka_message_t);
        waiting.push_back(std::move(*message));
      }
    });
    return bytes;
  }

  Next fetch_missing() {
    Fetched fetched = consumer_.take();
    if (fetched.empty()) return Next::idle;
    Offsets reached = fetched.ends;
    for_each_run(fetched.messages, [&](const Partition& partition, auto run) {
      reached[partition] = std::max(reached[partition], run.back()->offset + 1);
    });
    keep(fetched, &missing_);
    std::erase_if(missing_, [&](const auto& entry) {
      return reached.contains(entry.first) && reached[entry.first] >= entry.second;
    });
    if (missing_.empty()) consumer_.assign(fetched_);
    return Next::more;
  }

  /// False if there is nothing to emit.
  bool plan_round() {
    if (options_.reading.once && catch_up_.done()) return false;
    if (!backlogged_ && context_.now() < next_round_) return false;
    turns_.drop_before(acked_);
    if (turns_.all().size() >= most_turns) return false;

    std::size_t bytes = 0;
    while (bytes < round_bytes) {
      Fetched fetched = consumer_.take();
      if (fetched.empty()) break;
      catch_up_.note(fetched, consumer_);
      bytes += keep(fetched, nullptr);
    }
    backlogged_ = bytes >= round_bytes;
    for (const auto& [partition, messages] : waiting_) {
      if (messages.empty()) continue;
      due_.push_back({.partition = partition, .end = messages.back()->offset + 1});
      turns_.add(due_.back());
    }
    if (due_.empty()) return false;
    next_round_ = context_.now() + round_period;
    unsaved_ = true;
    return true;
  }

  void emit_chunk(SpoutEmitter& out) {
    const Turn turn = due_.front();
    std::deque<Message>& waiting = waiting_[turn.partition];
    const auto has_more = [&] { return !waiting.empty() && waiting.front()->offset < turn.end; };
    std::vector<Message> run;
    for (; has_more() && run.size() < chunk_messages; waiting.pop_front()) {
      run.push_back(std::move(waiting.front()));
    }
    if (!has_more()) due_.pop_front();
    if (run.empty()) return;
    const std::int64_t end = emitted_[turn.partition] = run.back()->offset + 1;
    chunks_.emplace_back(records_.emit(run, out), Turn{.partition = turn.partition, .end = end});
    checkpoint_.mark(position_text(emitted_));
  }

  void discover_partitions() {
    next_discovery_ = context_.now() + discovery_period;
    if (!missing_.empty()) return;
    const std::size_t known = fetched_.size();
    for (const std::string& topic : options_.topics) {
      const auto partitions = consumer_.partitions_of(topic, std::chrono::seconds{1});
      for (const Partition& partition : partitions.value_or(std::vector<Partition>{})) {
        fetched_.try_emplace(partition, RD_KAFKA_OFFSET_BEGINNING);
      }
    }
    if (fetched_.size() > known) consumer_.assign(fetched_);
  }

  const KafkaSpoutOptions& options_;
  SpoutContext& context_;
  Checkpoint& checkpoint_;
  Gauge& lag_;
  Consumer consumer_;
  Records records_;
  Turns turns_;

  Offsets fetched_;
  Offsets emitted_;
  Offsets acked_;
  Offsets missing_;  // the ends of an earlier run's turns, until they are fetched
  std::map<Partition, std::deque<Message>> waiting_;
  std::deque<Turn> due_;
  std::deque<std::pair<std::int64_t, Turn>> chunks_;  // unacked, by their numbers
  CatchUp catch_up_;

  bool unsaved_ = false;
  bool backlogged_ = false;
  Clock::time_point next_round_;
  Clock::time_point next_discovery_;
  std::string shown_trouble_;
};

}  // namespace

std::unique_ptr<Reading> stream_reading(const Setting& setting) {
  return std::make_unique<StreamReading>(setting);
}

}  // namespace freshet::kafka
