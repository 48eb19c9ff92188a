#include <freshet/runtime/mailbox.hpp>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <stdexcept>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace freshet::runtime {
namespace {

// ThreadSanitizer cannot see into ZeroMQ's queues, so it is told that a send comes before its
// receive.
#ifdef __SANITIZE_THREAD__
void note_send(Mailbox* mailbox) { __tsan_release(mailbox); }
void note_receive(Mailbox* mailbox) { __tsan_acquire(mailbox); }
#else
void note_send(Mailbox* /*mailbox*/) {}
void note_receive(Mailbox* /*mailbox*/) {}
#endif

}  // namespace

bool send_part(zmq::socket_t& socket, zmq::message_t& part, int flags) {
  while (zmq_msg_send(part.handle(), socket.handle(), flags) < 0) {
    if (zmq_errno() == EAGAIN || zmq_errno() == EHOSTUNREACH) return false;
    if (zmq_errno() != EINTR) throw zmq::error_t{};
  }
  return true;
}

bool receive_part(zmq::socket_t& socket, zmq::message_t& part, int flags) {
  while (zmq_msg_recv(part.handle(), socket.handle(), flags) < 0) {
    if (zmq_errno() == EAGAIN) return false;
    if (zmq_errno() != EINTR) throw zmq::error_t{};
  }
  return true;
}

Mailbox::Mailbox(zmq::context_t& context, const std::string& name)
    : reader_{context, zmq::socket_type::pull}, writer_{context, zmq::socket_type::push} {
  for (zmq::socket_t* socket : {&reader_, &writer_}) {
    socket->set(zmq::sockopt::linger, 0);
    socket->set(zmq::sockopt::sndhwm, 0);
    socket->set(zmq::sockopt::rcvhwm, 0);
  }
  reader_.bind("inproc://" + name);
  writer_.connect("inproc://" + name);
}

void Mailbox::send(Frame frame) {
  zmq::message_t header{frame.header.ByteSizeLong()};
  frame.header.SerializeWithCachedSizesToArray(header.data<std::uint8_t>());
  const std::scoped_lock lock{mutex_};
  if (closed_) return;
  note_send(this);
  send_part(writer_, header, frame.tuples.empty() ? 0 : ZMQ_SNDMORE);
  if (!frame.tuples.empty()) send_part(writer_, frame.tuples, 0);
}

void Mailbox::post(Callback callback) {
  {
    const std::scoped_lock lock{mutex_};
    if (closed_) return;
    posts_.push_back(std::move(callback));
    if (has_posts_.exchange(true, std::memory_order_release)) return;
  }
  wake();
}

void Mailbox::wake() { send({}); }

void Mailbox::receive(std::vector<Frame>& frames, Clock::duration patience) {
  int flags = ZMQ_DONTWAIT;
  if (patience > Clock::duration::zero()) {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(
        std::min<Clock::duration>(patience, std::chrono::hours{1}));
    const auto wait_ms = static_cast<int>(wait.count());
    if (std::exchange(reader_patience_ms_, wait_ms) != wait_ms) {
      reader_.set(zmq::sockopt::rcvtimeo, wait_ms);
    }
    flags = 0;
  }
  for (zmq::message_t header; receive_part(reader_, header, flags); flags = ZMQ_DONTWAIT) {
    if (header.empty()) continue;
    note_receive(this);
    Frame& frame = frames.emplace_back();
    if (!frame.header.ParseFromArray(header.data(), static_cast<int>(header.size()))) {
      throw std::logic_error{"a frame from this process cannot be read"};
    }
    if (header.more()) receive_part(reader_, frame.tuples, 0);
  }
}

std::vector<Callback> Mailbox::take_posts() {
  const std::scoped_lock lock{mutex_};
  has_posts_.store(false, std::memory_order_relaxed);
  return std::exchange(posts_, {});
}

void Mailbox::close() {
  {
    const std::scoped_lock lock{mutex_};
    closed_ = true;
    writer_.close();
  }
  reader_.close();
  std::ignore = take_posts();
}

}  // namespace freshet::runtime
