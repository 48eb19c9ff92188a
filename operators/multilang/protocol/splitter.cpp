#include <freshet/operators/multilang/protocol/splitter.hpp>

#include <algorithm>
#include <utility>

#include <freshet/topology/dead_letter.hpp>

namespace freshet::multilang {
namespace {

// What is kept of an oversized message: enough for a dead letter, and for an id that comes last.
constexpr std::size_t head_bytes = DeadLetter::truncated_size;
constexpr std::size_t tail_bytes = 256;

}  // namespace

void Splitter::add(std::string_view bytes) {
  buffer_.erase(0, std::exchange(start_, 0));
  buffer_ += bytes;
}

std::optional<Splitter::Piece> Splitter::next() {
  const std::size_t size = rest().find(end_of_message, searched_);
  if (size != std::string_view::npos) {
    const Piece piece{.text = rest().substr(0, size),
                      .oversized = std::exchange(overflowing_, false) || size > limit_};
    start_ += size + end_of_message.size();
    searched_ = 0;
    return piece;
  }
  overflowing_ = overflowing_ || rest().size() >= limit_ + end_of_message.size();
  if (overflowing_ && rest().size() > head_bytes + tail_bytes) {
    buffer_.erase(start_ + head_bytes, rest().size() - head_bytes - tail_bytes);
  }
  searched_ = rest().size() - std::min(rest().size(), end_of_message.size() - 1);
  return std::nullopt;
}

}  // namespace freshet::multilang
