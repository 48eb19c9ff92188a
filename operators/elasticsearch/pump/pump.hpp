#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/pump/batch.hpp>
#include <freshet/operators/elasticsearch/pump/pacer.hpp>
#include <freshet/topology/backoff.hpp>

namespace freshet::elasticsearch {

/// Throws `ConfigError` for options that cannot work.
void check_options(const PumpOptions& options);

/// Turns items into requests, and sends them again until each has its final verdict.
///
/// It does no I/O and reads no clock: `PumpDriver` does that for it. A batch that is backing off
/// keeps its place among the concurrent ones, so a struggling server gets no more work.
class Pump {
 public:
  using MakeBatch = std::function<std::unique_ptr<Batch>()>;

  struct Request {
    std::uint32_t batch = 0;
    EsRequest http;
  };

  /// `item_overhead` is the memory that a batch's subclass takes for each item.
  Pump(const PumpOptions& options, MakeBatch make_batch, std::size_t item_overhead,
       std::uint32_t jitter_seed);

  /// The batch that an item of `size` bytes would join. `route` must outlive the pump.
  Batch& room_for(const Route& route, std::size_t size) {
    if (!open_ || open_->route_ != &route || open_->body_->size() + size > pacer_.bytes()) {
      open(route);
    }
    return *open_;
  }
  /// Adds an item to the batch that `room_for` has just given.
  void add(std::initializer_list<std::string_view> parts) {
    open_->add(parts);
    if (open_->added_ == 1) changed_ = true;
    if (open_->added_ >= pacer_.items()) seal();
  }
  /// Whether adding has given `next` something to decide.
  [[nodiscard]] bool changed() const { return changed_; }

  /// No more items are at hand.
  void idle();
  /// Lets the partly filled batch leave as soon as it can.
  void hurry();
  /// As `hurry`, and cuts the present pauses short. Until the next `review`, suspects no longer
  /// wait for later items to vouch for the server.
  void flush();
  /// Lets each batch that is not in flight take items back, through `Batch::conclude`.
  void review(Clock::time_point now);

  /// A request to send now, if there is one.
  std::optional<Request> next(Clock::time_point now);
  /// Takes the result of a request. Before the first success, throws `FatalError` for a mistake,
  /// and for too many suspects after a `flush`.
  void on_result(std::uint32_t batch, const EsResult& result, Clock::time_point now);
  /// When `next` or `waiting` may change without any other call.
  [[nodiscard]] std::optional<Clock::time_point> next_due(Clock::time_point now) const;

  /// What is holding items up, or nothing.
  [[nodiscard]] std::string waiting(Clock::time_point now) const;
  /// The memory that unfinished batches take.
  [[nodiscard]] std::size_t bytes() const { return sealed_bytes_ + (open_ ? bytes_of(*open_) : 0); }
  /// Whether enough is queued that more would only wait.
  [[nodiscard]] bool backlogged() const { return queue_.size() >= 2; }
  [[nodiscard]] bool in_flight() const;
  /// How many items had to be sent again.
  [[nodiscard]] std::uint64_t retries() const { return retries_; }

 private:
  /// A batch that has had its first request.
  struct Delivery {
    std::unique_ptr<Batch> batch;
    Backoff backoff;
    Clock::time_point started;
    std::uint64_t earlier_successes = 0;
    std::size_t limit = 0;  // on the items of its next request
    std::size_t sent = 0;   // in flight
    std::size_t sent_bytes = 0;
    Clock::time_point sent_at;
    Clock::time_point not_before;
    std::size_t failures = 0;  // in a row
    std::size_t suspicions = 0;
    std::string trouble;
  };

  void open(const Route& route);
  void seal();
  void retire(std::unique_ptr<Batch> batch);
  void retire_finished();
  Request start(Delivery& delivery, Clock::time_point now);
  void judge(Delivery& delivery, std::span<Batch::Item> sent, const EsResult& result);
  void convict_suspects(Delivery& delivery, std::span<Batch::Item> sent);
  [[nodiscard]] bool holds_only_suspects() const;
  void plan(Delivery& delivery, std::span<const Batch::Item> failed, Clock::time_point now);
  [[nodiscard]] std::size_t bytes_of(const Batch& batch) const {
    return batch.body_->size() + (batch.added_ * item_overhead_);
  }

  PumpOptions options_;
  MakeBatch make_batch_;
  std::size_t item_overhead_;
  Pacer pacer_;
  std::minstd_rand jitter_;

  std::unique_ptr<Batch> open_;
  std::optional<Clock::time_point> open_due_;
  std::deque<std::unique_ptr<Batch>> queue_;
  std::vector<Delivery> deliveries_;
  std::vector<std::unique_ptr<Batch>> spare_;
  std::uint32_t last_number_ = 0;
  std::size_t sealed_bytes_ = 0;
  bool changed_ = false;
  bool flushed_ = false;

  Clock::time_point paused_until_;  // by the server's Retry-After
  std::uint64_t successes_ = 0;
  std::size_t convicted_ = 0;  // suspects rejected since the last success
  std::uint64_t retries_ = 0;
};

}  // namespace freshet::elasticsearch
