#include <freshet/operators/queue/queue_producer.hpp>

#include <format>
#include <optional>
#include <utility>

#include <freshet/operators/queue/decoder.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::seconds silence_worth_telling{5};
constexpr std::chrono::seconds reminder_period{30};

/// Why no consumer could apply the message.
std::optional<std::string> fault_of(const QueueMessage& message) {
  if (message.is_delete && message.id.empty()) return "a delete needs an id";
  if (message.version.value_or(0) < 0) return "the version is negative";
  if (!is_utf8(message.id)) return "the id is not UTF-8 text";
  thread_local queue::Decoder decoder{{}};
  auto record = decoder.decode({.body = message.document, .is_delete = message.is_delete});
  if (record) return std::nullopt;
  return std::move(record).error();
}

}  // namespace

QueueProducer::QueueProducer(const queue::Destination& destination, QueueProducerOptions options)
    : name_{destination.name},
      options_{options},
      sender_{destination.connect([this](const std::string& trouble) { note_trouble(trouble); })},
      watcher_{[this](const std::stop_token& stop) { watch(stop); }} {}

QueueProducer::~QueueProducer() {
  if (!flush(options_.patience)) log::warn("{} has not confirmed every message", name_);
}

std::future<Confirmation> QueueProducer::submit(const QueueMessage& message) {
  std::promise<Confirmation> promise;
  std::future<Confirmation> future = promise.get_future();
  submit(message, [promise = std::move(promise)](Confirmation result) mutable {
    promise.set_value(std::move(result));
  });
  return future;
}

void QueueProducer::submit(QueueMessage message, queue::Sender::Done done) {
  if (auto fault = fault_of(message)) {
    return done(std::unexpected{SendFailure{SendFailure::Kind::bad_message, *std::move(fault)}});
  }

  const std::size_t bytes = queue::weight_of(message);
  std::unique_lock lock{mutex_};
  const auto has_room = [&] { return held_bytes_ == 0 || held_bytes_ < options_.buffer_bytes; };
  if (!released_.wait_for(lock, options_.patience, has_room)) {
    lock.unlock();
    return done(std::unexpected{
        SendFailure{SendFailure::Kind::refused,
                    std::format("the buffer stayed full for {}, as {} does not confirm messages",
                                options_.patience, name_)}});
  }
  if (held_bytes_ == 0) warn_at_ = steady_clock::now() + silence_worth_telling;
  held_bytes_ += bytes;
  const RecordKey unique{.high = next_id_.high, .low = next_id_.low++};
  lock.unlock();

  const std::string stamp = message.id.empty() ? unique.hex() : "";
  if (message.id.empty()) message.id = stamp;
  sender_->send(message, [this, bytes, done = std::move(done)](Confirmation result) mutable {
    done(std::move(result));
    release(bytes);
  });
}

void QueueProducer::release(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  held_bytes_ -= bytes;
  warn_at_ = steady_clock::now() + silence_worth_telling;
  released_.notify_all();
}

void QueueProducer::note_trouble(const std::string& trouble) {
  trouble.empty() ? log::info("{} takes messages again", name_)
                  : log::warn("messages for {} are waiting: {}", name_, trouble);
  const std::scoped_lock lock{mutex_};
  has_trouble_ = !trouble.empty();
  warn_at_ = steady_clock::now() + silence_worth_telling;
}

/// A broker that is short of memory or disk stays connected, and just stops answering.
void QueueProducer::watch(const std::stop_token& stop) {
  while (sleep_for(std::chrono::seconds{1}, stop)) {
    std::unique_lock lock{mutex_};
    if (held_bytes_ == 0 || has_trouble_ || steady_clock::now() < warn_at_) continue;
    warn_at_ = steady_clock::now() + reminder_period;
    lock.unlock();
    log::warn("messages for {} are waiting: the broker is connected, but does not confirm them",
              name_);
  }
}

bool QueueProducer::flush(std::chrono::milliseconds limit) {
  std::unique_lock lock{mutex_};
  return released_.wait_for(lock, limit, [&] { return held_bytes_ == 0; });
}

}  // namespace freshet
