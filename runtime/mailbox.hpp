#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <zmq.hpp>

#include <freshet/proto/frame.pb.h>
#include <freshet/topology/task_context.hpp>

namespace freshet::runtime {

struct Frame {
  wire::Frame header;
  zmq::message_t tuples;  ///< Empty unless the header has `data`.
};

// As cppzmq's, but a signal does not interrupt them. False means "would block" or "no such peer".
bool send_part(zmq::socket_t& socket, zmq::message_t& part, int flags);
bool receive_part(zmq::socket_t& socket, zmq::message_t& part, int flags);

/// Everything that reaches one thread: frames over a ZeroMQ `inproc` socket, and callbacks.
///
/// It never blocks a sender and never drops a frame, since credit bounds what is in it. Any thread
/// may send, post or wake; only the owner receives.
class Mailbox {
 public:
  Mailbox(zmq::context_t& context, const std::string& name);

  void send(Frame frame);
  void post(Callback callback);
  /// Makes a `receive` that is waiting, or else the next one, return.
  void wake();

  /// Appends the frames that have arrived. If there are none, waits up to `patience` for anything.
  void receive(std::vector<Frame>& frames, Clock::duration patience);
  /// For an owner that waits on other sockets too.
  [[nodiscard]] zmq::socket_ref reader() { return reader_; }
  [[nodiscard]] bool has_posts() const { return has_posts_.load(std::memory_order_acquire); }
  [[nodiscard]] std::vector<Callback> take_posts();
  /// Drops what was posted, and from now on all that is sent or posted.
  void close();

 private:
  zmq::socket_t reader_;
  int reader_patience_ms_ = -1;

  std::mutex mutex_;
  zmq::socket_t writer_;
  std::vector<Callback> posts_;
  std::atomic<bool> has_posts_ = false;
  bool closed_ = false;
};

}  // namespace freshet::runtime
