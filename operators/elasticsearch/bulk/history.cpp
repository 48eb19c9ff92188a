#include <freshet/operators/elasticsearch/bulk/history.hpp>

#include <algorithm>

namespace freshet::elasticsearch {

History::Place History::place_of(const Write& write) {
  const Origin& origin = write.receipt.origin();
  return {.epoch = origin.epoch, .sequence = origin.sequence, .ordinal = origin.ordinal};
}

DocumentKey History::key_of(const Write& write) {
  return write.document.with(write.receipt.origin().source);
}

bool History::arrive(const Write& write) {
  const std::uint32_t source = write.receipt.origin().source;
  if (source == Origin::no_source) return true;
  if (entries_.size() >= forget_at_) {
    entries_.keep_if([this](const Entry& entry) {
      return entry.latest.sequence >= context_.acked_prefix(entry.source);
    });
    forget_at_ = std::max(entries_.size() * 2, 1024UZ);
  }

  const Place place = place_of(write);
  const bool known = entries_.find(key_of(write)) != nullptr;
  Entry& entry = entries_[key_of(write)];
  // One id under two routings may be one document or two, depending on the shards.
  const bool independent = write.replaces() && (!known || write.routing == entry.routing);
  if (place < entry.latest) return independent && place >= entry.barrier;
  if (!independent) entry.barrier = place;
  entry.latest = place;
  entry.routing = write.routing;
  entry.source = source;
  return true;
}

bool History::is_latest(const Write& write) {
  const Entry* const entry = entries_.find(key_of(write));
  return entry == nullptr || place_of(write) >= entry->latest;
}

bool History::superseded(const Write& write) {
  const Entry* const entry = entries_.find(key_of(write));
  return entry != nullptr && place_of(write) < entry->confirmed;
}

bool History::enter(const Write& write, std::uint32_t batch) {
  Entry* const entry = entries_.find(key_of(write));
  if (entry == nullptr) return true;
  if (entry->batch == batch && place_of(write) < entry->entered) return false;
  entry->batch = batch;
  entry->entered = place_of(write);
  return true;
}

void History::confirm(const Write& write) {
  if (Entry* const entry = entries_.find(key_of(write))) {
    entry->confirmed = std::max(entry->confirmed, place_of(write));
  }
}

}  // namespace freshet::elasticsearch
