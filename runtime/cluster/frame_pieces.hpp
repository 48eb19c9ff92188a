#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <freshet/proto/link.pb.h>
#include <freshet/runtime/mailbox.hpp>

namespace freshet::runtime {

/// A peer sent what no worker would. It costs that link.
class BrokenLink : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// ZeroMQ drops a connection that announces a larger message.
inline constexpr std::size_t largest_message = std::size_t{1} << 20U;

zmq::message_t to_message(const wire::Envelope& envelope);

/// A frame as the messages that carry it over a link. They are small, so that a large tuple on a
/// slow link is not taken for silence, and encryption works within the processor's cache.
std::vector<zmq::message_t> to_pieces(Frame frame);

/// Puts one link's messages together again. Memory grows with what has arrived, not with what was
/// announced.
class PieceReader {
 public:
  using Whole = std::variant<std::monostate, wire::Envelope, Frame>;

  /// Nothing while a frame is incomplete. Throws `BrokenLink`.
  Whole read(std::string_view message);

 private:
  Whole read_envelope(std::string_view message);
  void append_tuples(std::string_view piece);

  std::size_t header_left_ = 0;
  std::size_t tuples_left_ = 0;
  std::string header_;
  zmq::message_t tuples_;
  std::size_t tuples_read_ = 0;
};

}  // namespace freshet::runtime
