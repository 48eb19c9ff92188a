#include <freshet/runtime/cluster/frame_pieces.hpp>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include <freshet/runtime/record.hpp>

namespace freshet::runtime {
namespace {

constexpr std::size_t piece_size = std::size_t{64} * 1024;
constexpr std::size_t largest_header = std::size_t{256} << 20U;

using SharedMessage = std::shared_ptr<zmq::message_t>;

/// The pieces point into `whole`, and keep it alive.
void add_pieces(std::vector<zmq::message_t>& pieces, zmq::message_t whole) {
  if (whole.size() <= piece_size) {
    if (!whole.empty()) pieces.push_back(std::move(whole));
    return;
  }
  const auto shared = std::make_shared<zmq::message_t>(std::move(whole));
  const auto release = [](void* /*data*/, void* hint) { delete static_cast<SharedMessage*>(hint); };
  for (std::size_t at = 0; at < shared->size(); at += piece_size) {
    pieces.emplace_back(shared->data<char>() + at, std::min(piece_size, shared->size() - at),
                        +release, new SharedMessage{shared});
  }
}

zmq::message_t serialize(const google::protobuf::MessageLite& message) {
  zmq::message_t bytes{message.ByteSizeLong()};
  message.SerializeWithCachedSizesToArray(bytes.data<std::uint8_t>());
  return bytes;
}

}  // namespace

zmq::message_t to_message(const wire::Envelope& envelope) { return serialize(envelope); }

std::vector<zmq::message_t> to_pieces(Frame frame) {
  zmq::message_t header = serialize(frame.header);
  wire::Envelope envelope;
  envelope.mutable_frame()->set_header(header.size());
  envelope.mutable_frame()->set_tuples(frame.tuples.size());
  std::vector<zmq::message_t> pieces;
  pieces.push_back(to_message(envelope));
  add_pieces(pieces, std::move(header));
  add_pieces(pieces, std::move(frame.tuples));
  return pieces;
}

PieceReader::Whole PieceReader::read(std::string_view message) {
  if (header_left_ + tuples_left_ == 0) return read_envelope(message);
  std::size_t& left = header_left_ > 0 ? header_left_ : tuples_left_;
  if (message.size() != std::min(left, piece_size))
    throw BrokenLink{"a frame is cut short or too long"};
  if (header_left_ > 0) {
    header_ += message;
  } else {
    append_tuples(message);
  }
  left -= message.size();
  if (header_left_ + tuples_left_ > 0) return {};

  Frame frame{.tuples = std::exchange(tuples_, zmq::message_t{})};
  tuples_read_ = 0;
  if (!frame.header.ParseFromString(std::exchange(header_, {}))) {
    throw BrokenLink{"a frame's header cannot be read"};
  }
  return frame;
}

PieceReader::Whole PieceReader::read_envelope(std::string_view message) {
  wire::Envelope envelope;
  if (!envelope.ParseFromArray(message.data(), static_cast<int>(message.size())) ||
      envelope.body_case() == wire::Envelope::BODY_NOT_SET) {
    throw BrokenLink{"a message cannot be read"};
  }
  if (!envelope.has_frame()) return envelope;
  const wire::Envelope::FrameSizes& sizes = envelope.frame();
  if (sizes.header() == 0 || sizes.header() > largest_header || sizes.tuples() > Record::largest) {
    throw BrokenLink{"a frame's size is past the limit"};
  }
  header_left_ = sizes.header();
  tuples_left_ = sizes.tuples();
  return {};
}

void PieceReader::append_tuples(std::string_view piece) {
  if (tuples_read_ + piece.size() > tuples_.size()) {
    // An ordinary batch gets its memory at once, and ends up exactly as large as it is.
    const std::size_t justified = std::max(largest_message, 4 * tuples_read_);
    zmq::message_t grown{std::min(tuples_read_ + tuples_left_, justified)};
    std::memcpy(grown.data(), tuples_.data(), tuples_read_);
    tuples_ = std::move(grown);
  }
  std::memcpy(tuples_.data<char>() + tuples_read_, piece.data(), piece.size());
  tuples_read_ += piece.size();
}

}  // namespace freshet::runtime
