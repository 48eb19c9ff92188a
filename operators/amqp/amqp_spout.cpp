#include <freshet/operators/amqp/amqp_spout.hpp>

#include <format>
#include <optional>
#include <utility>
#include <vector>

#include <freshet/operators/amqp/claim.hpp>
#include <freshet/operators/amqp/receiver.hpp>
#include <freshet/operators/queue/decoder.hpp>
#include <freshet/operators/queue/place.hpp>

namespace freshet {
namespace {

/// The ids that have come on one link. It may take a new id for a known one, but not the reverse.
class SeenIds {
 public:
  std::vector<bool>::reference bit_of(std::uint64_t link, Value id) {
    if (std::exchange(link_, link) != link || bits_.empty()) bits_.assign(size, false);
    return bits_[id.hash() % size];
  }

 private:
  static constexpr std::size_t size = std::size_t{1} << 24U;

  std::uint64_t link_ = 0;
  std::vector<bool> bits_;
};

}  // namespace

class AmqpSpout::Task {
 public:
  Task(const AmqpConfig& config, const AmqpSpoutOptions& options, SpoutContext& context)
      : config_{config}, options_{options}, context_{context}, decoder_{options.reading} {
    if (options.reading.rests_on_order()) claim_.emplace(context);
  }
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  ~Task() {
    receiver_.reset();
    if (claim_ && acked_ == emitted_ && !context_.abort_token().stop_requested()) {
      claim_->release(finished_);
    }
  }

  /// False while it would compete with the reader that it takes over from.
  bool attach() {
    if (receiver_) return true;
    if (claim_ && claim_->is_contested()) return false;
    receiver_.emplace(
        config_, options_, [&context = context_, post = context_.poster()](std::string reason) {
          post([&context, reason = std::move(reason)] { context.set_waiting(reason); });
        });
    return true;
  }

  Next next(SpoutEmitter& out) {
    if (!attach()) return Next::idle;
    const auto [messages, caught_up] = receiver_->take();
    for (const amqp::Incoming& message : messages) {
      emitted_ = message.number;
      emit(message, &message == &messages.back() ? Value{message.number} : Value{}, out);
    }
    finished_ = caught_up;
    if (caught_up) return Next::finished;
    return messages.empty() ? Next::idle : Next::more;
  }

  void ack(Value number) {
    acked_ = static_cast<std::uint64_t>(number.as_integer());
    receiver_->accept_through(acked_);
  }

 private:
  void emit(const amqp::Incoming& message, Value message_id, SpoutEmitter& out) {
    const RecordKey key = key_of(message);
    auto record = decode(message);
    if (record) {
      return out.emit({record->source, record->id, record->action, record->version},
                      {.message_id = message_id, .key = key});
    }
    DeadLetter letter{
        .key = key,
        .place = queue::place_of(options_.queue, message.id, message.action == "delete"),
        .reason = std::move(record).error()};
    letter.set_original(message.body, message.truncated);
    out.reject(std::move(letter), message_id);
  }

  /// Only its id tells a redelivery from an equal message.
  [[nodiscard]] RecordKey key_of(const amqp::Incoming& message) const {
    if (message.id.empty()) return {.high = run_.high, .low = run_.low + message.number};
    const std::uint64_t id = Value{message.id}.hash();
    return {.high = id, .low = Value{message.body}.hash(Value{message.action}.hash(id))};
  }

  std::expected<Record, std::string> decode(const amqp::Incoming& message) {
    if (!message.fault.empty()) return std::unexpected{message.fault};
    if (!message.action.empty() && message.action != "delete") {
      return std::unexpected{std::format(R"(the property {} can only be "delete", not {:?})",
                                         queue_action_name, message.action.substr(0, 40))};
    }
    auto record = decoder_.decode({.body = message.body,
                                   .id = message.id,
                                   .is_delete = !message.action.empty(),
                                   .version = message.version});
    const QueueReadingOptions& reading = options_.reading;
    if (!record) return record;
    if (reading.needs_ids && record->id.is_null()) {
      return std::unexpected{std::format(
          "the message has neither {} nor a message id, so a redelivery would double it",
          reading.id_field.empty() ? "an id_field"
                                   : std::format("the id field {:?}", reading.id_field))};
    }
    if (reading.rests_on_order() && record->version.is_null() && is_in_doubt(message, record->id)) {
      return std::unexpected{
          "another consumer held this message while this one got a change to the same document, "
          "and nothing tells which is newer: set version_field"};
    }
    return record;
  }

  /// Redeliveries come in their own order, so one of them puts no other in doubt.
  bool is_in_doubt(const amqp::Incoming& message, Value id) {
    // Where a bolt makes the ids, any two messages may be changes to one document.
    const bool names_document = options_.reading.needs_ids || !options_.reading.id_field.empty();
    auto seen = seen_.bit_of(message.link, names_document ? id : Value{});
    if (message.overtaken) return seen;
    seen = true;
    return false;
  }

  const AmqpConfig& config_;
  const AmqpSpoutOptions& options_;
  SpoutContext& context_;
  queue::Decoder decoder_;
  SeenIds seen_;
  RecordKey run_ = RecordKey::random();
  std::uint64_t emitted_ = 0;  // the number of a message, as is the next
  std::uint64_t acked_ = 0;
  bool finished_ = false;
  std::optional<amqp::Claim> claim_;
  std::optional<amqp::Receiver> receiver_;
};

AmqpSpout::AmqpSpout(AmqpConfig config, AmqpSpoutOptions options)
    : config_{std::move(config)}, options_{std::move(options)} {
  config_.validate();
  if (options_.queue.empty()) throw ConfigError{"an AMQP source needs a queue"};
  if (options_.prefetch == 0 || options_.prefetch > 1'000'000) {
    throw ConfigError{"prefetch must be from 1 to 1000000"};
  }
}

AmqpSpout::~AmqpSpout() = default;

SpoutDeclaration AmqpSpout::declare() const {
  return {.fields = {"source", "id", "action", "version"}};
}

void AmqpSpout::open(SpoutContext& context) {
  if (context.checkpoint().forbids_repeats()) throw ConfigError{amqp_is_not_exact};
  if (context.task().parallelism > 1 && options_.reading.rests_on_order()) {
    throw ConfigError{amqp_needs_versions};
  }
  task_ = std::make_unique<Task>(config_, options_, context);
  task_->attach();
}

Next AmqpSpout::next(SpoutEmitter& out) { return task_->next(out); }

void AmqpSpout::ack(Value message_id) {
  if (task_) task_->ack(message_id);
}

void AmqpSpout::describe(const Tuple& record, DeadLetter& letter) const {
  letter.place = queue::place_of(options_.queue, record["id"].data(), !record["action"].is_null());
  letter.set_original(record["source"].data());
}

void AmqpSpout::close() { task_.reset(); }

}  // namespace freshet
