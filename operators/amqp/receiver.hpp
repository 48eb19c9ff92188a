#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include <freshet/operators/amqp/amqp_spout.hpp>
#include <freshet/operators/amqp/connection.hpp>
#include <freshet/operators/amqp/wire.hpp>

namespace freshet::amqp {

struct Incoming : Parts {
  std::uint64_t number = 0;  ///< From 1, and never used again.
  std::uint64_t link = 0;    ///< Counts the connections.
  bool truncated = false;
  /// A redelivery that comes after a first delivery, so another consumer held it meanwhile.
  bool overtaken = false;
};

/// Receives a queue's messages in order, and accepts them when told to. Credit is given for what is
/// taken, not for what is accepted, so no batch can be too large for it.
class Receiver final : private Endpoint {
 public:
  struct Taken {
    std::vector<Incoming> messages;
    bool caught_up = false;  ///< Only with `once`. No more will come.
  };

  /// Connects. `on_trouble` is called on another thread.
  Receiver(const AmqpConfig& config, AmqpSpoutOptions options,
           std::function<void(std::string)> on_trouble);
  ~Receiver() override;

  Taken take();
  /// Tells the broker that the messages up to this one are done with, if their link still stands.
  void accept_through(std::uint64_t number);

 private:
  using Clock = std::chrono::steady_clock;

  struct Unsettled {
    pn_delivery_t* delivery;
    std::uint64_t number;
    bool truncated;
  };

  pn_link_t* make_link(pn_session_t* session, const char* name) override;
  void on_delivery(pn_delivery_t* delivery) override;
  void on_flow() override;
  void work(pn_link_t* link) override;
  void on_lost() override;
  void on_trouble(std::string reason) override { on_trouble_(std::move(reason)); }

  void read_bytes(pn_delivery_t* delivery);
  Incoming finish_message();
  void end_round();
  void start_round(pn_link_t* link);
  void probe(pn_link_t* link);
  void learn_broker(pn_link_t* link);

  AmqpSpoutOptions options_;
  std::size_t max_message_bytes_;
  std::function<void(std::string)> on_trouble_;

  // These belong to the connection's thread. Credit is given in rounds, each once the last is used.
  Parser parser_;
  std::string bytes_;  // of the message that is arriving
  bool oversized_ = false;
  std::deque<Unsettled> unsettled_;
  std::uint64_t last_number_ = 0;
  std::uint64_t links_ = 0;
  bool knows_broker_ = false;
  bool marks_first_acquirer_ = false;
  bool probes_ = false;  // for the end of the queue, in place of draining
  bool saw_first_delivery_ = false;
  std::size_t granted_ = 0;  // 0 between rounds
  std::size_t received_ = 0;
  std::size_t largest_ = 0;
  std::size_t next_grant_ = 1;
  int short_rounds_ = 0;
  Clock::time_point next_request_at_;
  bool awaits_flow_ = false;
  std::size_t received_before_probe_ = 0;

  std::mutex mutex_;
  std::condition_variable taken_;
  std::deque<Incoming> inbox_;
  std::size_t inbox_bytes_ = 0;
  std::uint64_t accepted_ = 0;
  bool awaits_time_or_room_ = false;
  bool caught_up_ = false;
  bool closing_ = false;

  Connection connection_;  // last, as its thread uses all the rest
};

}  // namespace freshet::amqp
