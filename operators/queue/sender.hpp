#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include <freshet/operators/queue/message.hpp>

namespace freshet::queue {

/// One kind of broker's way to store messages. It keeps their order, and waits out any outage.
class Sender {
 public:
  /// Called once for each message, on any thread, perhaps before `send` has returned.
  using Done = std::move_only_function<void(Confirmation)>;
  /// Hears on any thread why the broker cannot be reached, and empty text once it can.
  using TroubleHandler = std::function<void(std::string)>;

  Sender() = default;
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  /// Messages that still wait are done as `unconfirmed`.
  virtual ~Sender() = default;

  /// Copies the message, which is valid and has an id. It never blocks, and is thread-safe.
  virtual void send(const QueueMessage& message, Done done) = 0;
};

/// Where messages go.
struct Destination {
  /// For people and for the keys of checkpoints, so free of secrets.
  std::string name;
  /// Throws `FatalError` if the broker does not answer, or refuses.
  std::function<std::unique_ptr<Sender>(Sender::TroubleHandler)> connect;
};

/// About the memory that a message takes until it is confirmed.
inline std::size_t weight_of(const QueueMessage& message) {
  return message.document.size() + message.id.size() + 320;
}

}  // namespace freshet::queue
