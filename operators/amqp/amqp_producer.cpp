#include <freshet/operators/amqp/amqp_producer.hpp>

#include <array>
#include <bit>
#include <deque>
#include <format>
#include <mutex>
#include <optional>
#include <vector>

#include <proton/condition.h>
#include <proton/delivery.h>
#include <proton/disposition.h>
#include <proton/link.h>

#include <freshet/operators/amqp/connection.hpp>
#include <freshet/operators/amqp/wire.hpp>

namespace freshet {
namespace amqp {
namespace {

Confirmation failure(SendFailure::Kind kind, std::string reason) {
  return std::unexpected{SendFailure{.kind = kind, .reason = std::move(reason)}};
}

Confirmation too_large(std::size_t limit) {
  return failure(SendFailure::Kind::bad_message,
                 std::format("the message is larger than the limit of {} bytes", limit));
}

/// Nothing while the broker is undecided. Throws `Unavailable` if it may take the message later.
std::optional<Confirmation> outcome_of(pn_delivery_t* delivery) {
  const std::uint64_t state = pn_delivery_remote_state(delivery);
  if (state == PN_ACCEPTED) return Confirmation{};
  if (state != PN_REJECTED && state != PN_RELEASED && state != PN_MODIFIED &&
      !pn_delivery_settled(delivery)) {
    return std::nullopt;
  }
  const std::string cause = describe(pn_disposition_condition(pn_delivery_remote(delivery)));
  for (const char* own_fault :
       {"amqp:decode-error", "amqp:invalid-field", "amqp:link:message-size-exceeded"}) {
    if (cause.starts_with(own_fault)) return failure(SendFailure::Kind::bad_message, cause);
  }
  if (cause.starts_with("amqp:unauthorized-access"))
    return failure(SendFailure::Kind::refused, cause);
  throw Unavailable{std::format("the broker did not take a message ({})",
                                cause.empty() ? "the queue may be full or gone" : cause)};
}

/// Messages are answered in order, and a new link sends again all from the first without an
/// answer. Sending only those that lack one could put a change behind a later one.
class AmqpSender final : public queue::Sender, private Endpoint {
 public:
  AmqpSender(const AmqpConfig& config, std::string queue, TroubleHandler on_trouble)
      : queue_{std::move(queue)},
        max_message_bytes_{config.max_message_bytes},
        on_trouble_{std::move(on_trouble)},
        connection_{config, this} {
    connection_.start();
  }

  ~AmqpSender() override {
    connection_.stop();
    take_new();
    for (Outgoing& message : waiting_) {
      message.done(
          failure(SendFailure::Kind::unconfirmed, "the producer ended before the broker answered"));
    }
  }

  void send(const QueueMessage& message, Done done) override {
    std::string bytes = encode(message);
    if (bytes.size() > max_message_bytes_) return done(too_large(max_message_bytes_));
    const std::scoped_lock lock{mutex_};
    new_.push_back({.bytes = std::move(bytes), .done = std::move(done)});
    connection_.wake();
  }

 private:
  struct Outgoing {
    std::string bytes;
    Done done;
    std::optional<Confirmation> answer;
  };

  pn_link_t* make_link(pn_session_t* session, const char* name) override {
    pn_link_t* const link = pn_sender(session, name);
    name_queue(pn_link_target(link), queue_);
    return link;
  }

  void on_delivery(pn_delivery_t* delivery) override {
    auto* const message = static_cast<Outgoing*>(pn_delivery_get_context(delivery));
    if (message == nullptr) return;
    message->answer = outcome_of(delivery);
    if (!message->answer) return;
    pn_delivery_set_context(delivery, nullptr);
    pn_delivery_settle(delivery);
  }

  void work(pn_link_t* link) override {
    take_new();
    const std::uint64_t limit = pn_link_remote_max_message_size(link);
    for (; sent_ < waiting_.size() && pn_link_credit(link) > 0; ++sent_) {
      Outgoing& message = waiting_[sent_];
      if (limit > 0 && message.bytes.size() > limit) {
        message.answer = too_large(limit);
        continue;
      }
      const auto tag = std::bit_cast<std::array<char, sizeof last_tag_>>(++last_tag_);
      pn_delivery_set_context(pn_delivery(link, pn_dtag(tag.data(), tag.size())), &message);
      pn_link_send(link, message.bytes.data(), message.bytes.size());
      pn_link_advance(link);
    }
    report_answers();
  }

  void on_lost() override {
    report_answers();
    for (Outgoing& message : waiting_) message.answer.reset();
    sent_ = 0;
  }

  void on_trouble(std::string reason) override { on_trouble_(std::move(reason)); }

  void take_new() {
    const std::scoped_lock lock{mutex_};
    for (Outgoing& message : new_) waiting_.push_back(std::move(message));
    new_.clear();
  }

  void report_answers() {
    for (; !waiting_.empty() && waiting_.front().answer; waiting_.pop_front(), --sent_) {
      waiting_.front().done(*std::move(waiting_.front().answer));
    }
  }

  std::string queue_;
  std::size_t max_message_bytes_;
  TroubleHandler on_trouble_;

  std::mutex mutex_;
  std::vector<Outgoing> new_;

  // These belong to the connection's thread.
  std::deque<Outgoing> waiting_;
  std::size_t sent_ = 0;  // how many of them have gone over this link
  std::uint64_t last_tag_ = 0;

  Connection connection_;
};

}  // namespace
}  // namespace amqp

queue::Destination amqp_destination(AmqpConfig config, std::string queue) {
  config.validate();
  if (queue.empty()) throw ConfigError{"an AMQP sink needs a queue"};
  std::string name = std::format("queue {} at {}", queue, config.display());
  if (!config.virtual_host.empty()) name += std::format(" ({})", config.virtual_host);
  return {.name = std::move(name),
          .connect = [config = std::move(config), queue = std::move(queue)](auto on_trouble) {
            return std::make_unique<amqp::AmqpSender>(config, queue, std::move(on_trouble));
          }};
}

}  // namespace freshet
