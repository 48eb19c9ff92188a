#include <freshet/runtime/record_log.hpp>

#include <algorithm>
#include <utility>

namespace freshet::runtime {
namespace {
constexpr std::size_t chunk_size = std::size_t{64} * 1024;
}  // namespace

void RecordLog::start_chunk(std::size_t record_size) {
  if (open_.size() > 0) {
    closed_bytes_ += open_.capacity();
    closed_.push_back({.block = std::move(open_), .last_sequence = last_sequence_});
  }
  if (record_size > chunk_size || spare_.empty()) {
    open_ = Block{std::max(record_size, chunk_size)};
  } else {
    open_ = std::move(spare_.back());
    spare_.pop_back();
  }
}

const Record* RecordLog::find(std::uint64_t sequence) {
  if (open_.size() == 0 || sequence > last_sequence_) return nullptr;
  const auto chunk = std::ranges::lower_bound(closed_, sequence, {}, &Chunk::last_sequence);
  const std::byte* const start = (chunk == closed_.end() ? open_ : chunk->block).data();
  if (found_chunk_ != start || found_->sequence > sequence) {
    found_chunk_ = start;
    found_ = &Record::at(start);
  }
  while (found_->sequence < sequence) {
    found_ = &Record::at(reinterpret_cast<const std::byte*>(found_) + found_->size());
  }
  return found_;
}

void RecordLog::release_below(std::uint64_t sequence) {
  for (; !closed_.empty() && closed_.front().last_sequence < sequence; closed_.pop_front()) {
    Block& block = closed_.front().block;
    closed_bytes_ -= block.capacity();
    if (found_chunk_ == block.data()) found_chunk_ = nullptr;
    block.clear();
    if (block.capacity() == chunk_size) spare_.push_back(std::move(block));
  }
}

}  // namespace freshet::runtime
