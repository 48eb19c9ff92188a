#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <future>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include <freshet/operators/queue/sender.hpp>
#include <freshet/topology/origin.hpp>

namespace freshet {

struct QueueProducerOptions {
  /// `submit` waits while unconfirmed messages take this much memory.
  std::size_t buffer_bytes = std::size_t{16} << 20U;
  /// The longest that `submit` waits for room, and the destructor for confirmations.
  std::chrono::milliseconds patience = std::chrono::seconds{30};
};

/// Lets application code put documents into a queue, from any number of threads and with no
/// topology. One thread's messages keep their order, and are sent again after an outage.
///
///     AmqpProducer orders{{.urls = {"amqp://localhost"}}, "orders"};
///     const Confirmation stored = orders.submit({.document = json, .id = "7"}).get();
class QueueProducer {
 public:
  /// Connects. Throws `FatalError` if the broker does not answer, or refuses.
  explicit QueueProducer(const queue::Destination& destination, QueueProducerOptions options = {});
  QueueProducer(const QueueProducer&) = delete;
  QueueProducer& operator=(const QueueProducer&) = delete;
  virtual ~QueueProducer();

  /// Copies the message, and returns without waiting for the broker. The future stays pending for
  /// as long as an outage lasts, whose reason is logged. It may be dropped.
  std::future<Confirmation> submit(const QueueMessage& message);
  /// The same with a callback. It runs on any thread, and must not throw, block or call this
  /// object.
  void submit(QueueMessage message, queue::Sender::Done done);

  /// Waits until no message is without an answer. False if some still are after `limit`.
  bool flush(std::chrono::milliseconds limit);

 private:
  void release(std::size_t bytes);
  void note_trouble(const std::string& trouble);
  void watch(const std::stop_token& stop);

  std::string name_;
  QueueProducerOptions options_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::size_t held_bytes_ = 0;
  /// When it is worth a warning if held messages have had no answer. Each answer puts it off.
  std::chrono::steady_clock::time_point warn_at_;
  bool has_trouble_ = false;
  RecordKey next_id_ = RecordKey::random();
  std::unique_ptr<queue::Sender> sender_;  // after the rest, as its end answers what still waits
  std::jthread watcher_;
};

}  // namespace freshet
