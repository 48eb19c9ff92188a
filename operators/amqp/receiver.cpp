#include <freshet/operators/amqp/receiver.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <proton/connection.h>
#include <proton/delivery.h>
#include <proton/link.h>
#include <proton/session.h>

namespace freshet::amqp {
namespace {

/// What a round of credit should bring, judging by the largest message of the one before.
constexpr std::size_t round_bytes = std::size_t{4} << 20U;
/// If messages grow so suddenly that this much is waiting, the socket is not read for a while.
constexpr std::size_t inbox_limit = std::size_t{32} << 20U;
constexpr std::size_t take_bytes = std::size_t{256} << 10U;

/// A broker may use up a round's credit before it has looked through all its queue. So the queue
/// counts as read only after several rounds in a row that had credit to spare.
constexpr int short_rounds_to_end = 5;
constexpr std::chrono::milliseconds pause_after_short_round{50};

/// A queue with a backlog delivers more than this between the answers to two probes.
constexpr std::size_t trickle = 25;

std::string_view broker_property(pn_link_t* link, std::string_view name) {
  pn_data_t* const properties =
      pn_connection_remote_properties(pn_session_connection(pn_link_session(link)));
  const auto text = [&] {
    const pn_bytes_t bytes = pn_data_get_bytes(properties);
    return std::string_view{bytes.start, bytes.size};
  };
  pn_data_rewind(properties);
  if (!pn_data_next(properties) || !pn_data_enter(properties)) return {};
  while (pn_data_next(properties)) {
    const bool found = text() == name;
    if (pn_data_next(properties) && found) return text();
  }
  return {};
}

}  // namespace

Receiver::Receiver(const AmqpConfig& config, AmqpSpoutOptions options,
                   std::function<void(std::string)> on_trouble)
    : options_{std::move(options)},
      max_message_bytes_{config.max_message_bytes},
      on_trouble_{std::move(on_trouble)},
      connection_{config, this} {
  connection_.start();
}

Receiver::~Receiver() {
  {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
  }
  taken_.notify_one();
  connection_.stop();
}

Receiver::Taken Receiver::take() {
  Taken taken;
  const std::scoped_lock lock{mutex_};
  for (std::size_t bytes = 0; !inbox_.empty() && bytes < take_bytes; inbox_.pop_front()) {
    bytes += inbox_.front().body.size();
    inbox_bytes_ -= inbox_.front().body.size();
    taken.messages.push_back(std::move(inbox_.front()));
  }
  taken.caught_up = caught_up_ && inbox_.empty();
  taken_.notify_one();
  if (awaits_time_or_room_) connection_.wake();
  return taken;
}

void Receiver::accept_through(std::uint64_t number) {
  const std::scoped_lock lock{mutex_};
  accepted_ = number;
  connection_.wake();
}

pn_link_t* Receiver::make_link(pn_session_t* session, const char* name) {
  pn_link_t* const link = pn_receiver(session, name);
  name_queue(pn_link_source(link), options_.queue);
  return link;
}

void Receiver::on_delivery(pn_delivery_t* delivery) {
  if (!pn_delivery_readable(delivery)) return;
  if (pn_delivery_aborted(delivery)) {
    bytes_.clear();
    oversized_ = false;
    return pn_delivery_settle(delivery);
  }
  read_bytes(delivery);
  if (pn_delivery_partial(delivery)) return;
  pn_link_advance(pn_delivery_link(delivery));
  Incoming message = finish_message();
  unsettled_.push_back(
      {.delivery = delivery, .number = message.number, .truncated = message.truncated});

  std::unique_lock lock{mutex_};
  taken_.wait(lock, [&] { return inbox_bytes_ < inbox_limit || closing_; });
  if (closing_) return;
  inbox_bytes_ += message.body.size();
  inbox_.push_back(std::move(message));
}

void Receiver::read_bytes(pn_delivery_t* delivery) {
  const std::size_t before = bytes_.size();
  bytes_.resize(before + pn_delivery_pending(delivery));
  pn_link_recv(pn_delivery_link(delivery), &bytes_[before], bytes_.size() - before);
  oversized_ = oversized_ || bytes_.size() > max_message_bytes_;
  if (oversized_) bytes_.resize(std::min(bytes_.size(), DeadLetter::truncated_size));
}

Incoming Receiver::finish_message() {
  Incoming message{oversized_ ? Parts{.body = bytes_} : parser_.parse(bytes_)};
  message.number = ++last_number_;
  message.link = links_;
  message.truncated = std::exchange(oversized_, false);
  if (message.truncated) {
    message.fault = std::format("the message is larger than {} bytes: raise max_message_size",
                                max_message_bytes_);
  }
  largest_ = std::max(largest_, bytes_.size());
  bytes_.clear();
  ++received_;
  if (!message.fault.empty()) return message;

  const bool redelivered =
      message.counted_before || (marks_first_acquirer_ && !message.first_acquirer);
  message.overtaken = redelivered && saw_first_delivery_;
  saw_first_delivery_ = saw_first_delivery_ || !redelivered;
  return message;
}

/// RabbitMQ tells a redelivery by a flag that other brokers leave to the sender. And before
/// version 4, asking it to drain a classic queue can end the session with an internal error.
void Receiver::learn_broker(pn_link_t* link) {
  knows_broker_ = true;
  const bool is_rabbitmq = broker_property(link, "product") == "RabbitMQ";
  marks_first_acquirer_ = is_rabbitmq;
  probes_ =
      options_.reading.once && is_rabbitmq && broker_property(link, "version").starts_with("3.");
}

void Receiver::on_flow() {
  if (!probes_) return;
  awaits_flow_ = false;
  next_request_at_ = Clock::now() + pause_after_short_round;
}

/// That broker answers each change of credit, by way of the queue and behind what it delivers.
void Receiver::probe(pn_link_t* link) {
  if (awaits_flow_ || Clock::now() < next_request_at_) return;
  const bool is_short = received_ - std::exchange(received_before_probe_, received_) < trickle;
  short_rounds_ = is_short ? short_rounds_ + 1 : 0;
  if (short_rounds_ >= short_rounds_to_end) return;
  ++granted_;
  pn_link_flow(link, 1);
  awaits_flow_ = true;
}

void Receiver::work(pn_link_t* link) {
  if (!knows_broker_) learn_broker(link);
  if (granted_ > 0 && pn_link_credit(link) <= 0) end_round();
  if (granted_ > 0 && probes_) probe(link);
  std::unique_lock lock{mutex_};
  const std::uint64_t accepted = accepted_;
  caught_up_ = caught_up_ || short_rounds_ >= short_rounds_to_end;
  const bool may_start = granted_ == 0 && !caught_up_ && !closing_;
  const bool starts = may_start && inbox_.size() <= options_.prefetch &&
                      inbox_bytes_ < round_bytes && (probes_ || Clock::now() >= next_request_at_);
  awaits_time_or_room_ = (may_start && !starts) || probes_;
  lock.unlock();

  for (; !unsettled_.empty() && unsettled_.front().number <= accepted; unsettled_.pop_front()) {
    // Our letter has only its start, so the broker gets the chance to keep it as one of its own.
    pn_delivery_update(unsettled_.front().delivery,
                       unsettled_.front().truncated ? PN_REJECTED : PN_ACCEPTED);
    pn_delivery_settle(unsettled_.front().delivery);
  }
  if (starts) start_round(link);
}

void Receiver::end_round() {
  const bool is_short = received_ < granted_;
  short_rounds_ = is_short && options_.reading.once ? short_rounds_ + 1 : 0;
  if (is_short) {
    next_request_at_ = Clock::now() + pause_after_short_round;
  } else {
    const std::size_t fitting = std::max<std::size_t>(round_bytes / (largest_ + 1), 1);
    next_grant_ = std::min({granted_ * 8, fitting, options_.prefetch});
  }
  granted_ = received_ = largest_ = 0;
}

void Receiver::start_round(pn_link_t* link) {
  granted_ = next_grant_;
  const int credit = static_cast<int>(granted_) - pn_link_credit(link);
  awaits_flow_ = true;
  received_before_probe_ = 0;
  if (options_.reading.once && !probes_) {
    pn_link_drain(link, credit);
  } else {
    pn_link_flow(link, credit);
  }
}

/// The broker will deliver all that is unsettled again, in order.
void Receiver::on_lost() {
  unsettled_.clear();
  bytes_.clear();
  ++links_;
  oversized_ = saw_first_delivery_ = knows_broker_ = false;
  granted_ = received_ = largest_ = 0;
  short_rounds_ = 0;
  const std::scoped_lock lock{mutex_};
  caught_up_ = awaits_time_or_room_ = false;
  inbox_.clear();
  inbox_bytes_ = 0;
}

}  // namespace freshet::amqp
