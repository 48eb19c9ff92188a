#include <freshet/operators/multilang/shell/docket.hpp>

#include <algorithm>
#include <format>
#include <utility>

namespace freshet::multilang {
namespace {

constexpr unsigned failures_to_suspect = 2;
constexpr unsigned strikes_to_condemn = 3;
constexpr std::size_t most_accused = 4;
constexpr std::size_t queue_bytes = std::size_t{256} * 1024;
constexpr std::size_t flight_bytes = std::size_t{16} << 20U;
/// A tuple whose replay went to another task leaves its history behind.
constexpr std::size_t most_histories = 100'000;

bool is_tracked(const Docket::Entry& entry) {
  return entry.tuple.origin().source != Origin::no_source;
}

std::size_t size_of(const Docket::Entry& entry) { return entry.values.size() + sizeof(entry); }

}  // namespace

// A spout that replays by itself gives a new sequence number, but the same key.
std::uint64_t Docket::identity(const Entry& entry) {
  const Origin& origin = entry.tuple.origin();
  const std::uint64_t record =
      origin.key ? origin.key.high : Value{origin.sequence}.hash(origin.source);
  return Value{entry.values}.hash(Value{origin.ordinal.path()}.hash(record));
}

bool Docket::is_suspect(const Entry& entry) const {
  if (histories_.empty()) return false;
  const auto history = histories_.find(identity(entry));
  return history != histories_.end() && history->second.failures >= failures_to_suspect;
}

void Docket::add(Entry entry) {
  const auto history = histories_.empty() ? histories_.end() : histories_.find(identity(entry));
  if (history != histories_.end() && !history->second.verdict.empty()) {
    return entry.receipt.reject(history->second.verdict);
  }
  queued_bytes_ += size_of(entry);
  queue_.push_back(std::move(entry));
}

Docket::Entry* Docket::take_next() {
  if (isolating_) return nullptr;
  if (!accused_.empty()) return take_witness();
  if (queue_.empty()) return nullptr;
  // A tuple that goes around the child must not overtake those in it.
  const bool alone = queue_.front().values.empty() || is_suspect(queue_.front());
  const std::size_t window = alone ? 1 : max_pending_;
  if (in_flight_.size() >= window || bytes_in_flight_ >= flight_bytes) return nullptr;
  return launch(dequeue(), alone);
}

Docket::Entry* Docket::take_witness() {
  if (accused_.size() < most_accused && !queue_.empty() && !queue_.front().values.empty() &&
      is_tracked(queue_.front())) {
    return launch(dequeue(), true);
  }
  if (last_good_ && !std::exchange(last_good_was_tried_, true)) {
    return launch({.tuple = last_good_->tuple, .values = last_good_->values}, true);
  }
  close_case(false);
  return nullptr;
}

Docket::Entry Docket::dequeue() {
  Entry entry = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= size_of(entry);
  return entry;
}

Docket::Entry* Docket::launch(Entry entry, bool alone) {
  isolating_ = alone;
  bytes_in_flight_ += size_of(entry);
  entry.id = ++last_id_;
  return &in_flight_.emplace_hint(in_flight_.end(), last_id_, std::move(entry))->second;
}

Docket::Entry Docket::land(const Entry& entry) {
  isolating_ = false;
  bytes_in_flight_ -= size_of(entry);
  return std::move(in_flight_.extract(entry.id).mapped());
}

Docket::Entry* Docket::find(std::uint64_t id) {
  const auto found = in_flight_.find(id);
  return found != in_flight_.end() ? &found->second : nullptr;
}

void Docket::acked(Entry& entry) {
  Entry done = land(entry);
  done.receipt.ack();
  if (done.values.empty()) return;
  if (!histories_.empty()) histories_.erase(identity(done));
  last_good_ = std::move(done);
  last_was_failed_ = false;
  fruitless_.clear();
  close_case(true);
}

void Docket::failed(Entry& entry, std::string_view reason) {
  const bool was_alone = isolating_;
  Entry done = land(entry);
  done.failure = reason;
  last_was_failed_ = true;
  if (was_alone && done.matters()) return accused_.push_back(std::move(done));
  give_back(done);
}

void Docket::lost(std::string_view reason) {
  // pystorm fails a tuple and then exits, which is no fault of the one that was sent in between.
  if (isolating_ && last_was_failed_) {
    Entry entry = land(in_flight_.begin()->second);
    last_good_was_tried_ = false;
    if (entry.matters()) {
      queued_bytes_ += size_of(entry);
      queue_.push_front(std::move(entry));
    }
  }
  while (!in_flight_.empty()) failed(in_flight_.begin()->second, reason);
  last_was_failed_ = false;
}

bool Docket::overdue(std::uint64_t id, std::string_view reason) {
  const std::uint64_t last = last_good_ ? std::min(id, last_good_->id) : 0;
  if (in_flight_.empty() || in_flight_.begin()->first > last) return false;
  while (!in_flight_.empty() && in_flight_.begin()->first <= last) {
    Entry entry = land(in_flight_.begin()->second);
    entry.failure = reason;
    if (entry.matters()) accused_.push_back(std::move(entry));
  }
  close_case(true);
  return true;
}

void Docket::give_back(Entry& entry) {
  if (!entry.receipt) return;
  if (!is_tracked(entry)) return entry.receipt.reject(entry.failure, entry.tuple.to_json().text());
  if (histories_.size() >= most_histories) histories_.clear();
  ++histories_[identity(entry)].failures;
  entry.receipt.fail(entry.failure);
}

void Docket::close_case(bool witnessed) {
  last_good_was_tried_ = false;
  for (Entry& entry : std::exchange(accused_, {})) {
    if (!last_good_) fruitless_ = entry.failure;
    History& history = histories_[identity(entry)];
    if (!witnessed || ++history.strikes < strikes_to_condemn) {
      give_back(entry);
      continue;
    }
    history.verdict =
        std::format("it failed each time, while other tuples did not: {}", entry.failure);
    entry.receipt.reject(history.verdict);
  }
}

void Docket::drop_stale() {
  const auto is_stale = [](const Entry& entry) { return entry.receipt.stale(); };
  std::erase_if(accused_, is_stale);
  std::erase_if(queue_, is_stale);
  queued_bytes_ = 0;
  for (const Entry& entry : queue_) queued_bytes_ += size_of(entry);
}

void Docket::stop_isolating() {
  isolating_ = false;
  close_case(false);
  for (auto& [tuple, history] : histories_) history.failures = 0;
}

bool Docket::full() const { return queued_bytes_ >= queue_bytes; }

std::optional<std::uint64_t> Docket::oldest_in_flight() const {
  return in_flight_.empty() ? std::nullopt : std::optional{in_flight_.begin()->first};
}

}  // namespace freshet::multilang
