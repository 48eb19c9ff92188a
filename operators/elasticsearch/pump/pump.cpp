#include <freshet/operators/elasticsearch/pump/pump.hpp>

#include <algorithm>
#include <chrono>
#include <utility>

#include <freshet/topology/errors.hpp>

namespace freshet::elasticsearch {
namespace {

using Item = Batch::Item;

constexpr std::chrono::milliseconds default_linger{50};
/// A batch that takes longer counts as waiting, even if nothing has failed.
constexpr std::chrono::seconds patience{5};
constexpr std::chrono::seconds longest_retry_after{300};
constexpr std::size_t most_spare_batches = 8;

constexpr std::size_t attempts_to_convict = 3;
/// With no neighbour to succeed beside them, only this many suspects in a row are rejected. More
/// than that points at the server.
constexpr std::size_t most_lone_convictions = 16;

std::size_t count_of(std::span<const Item> items, Verdict verdict) {
  return static_cast<std::size_t>(std::ranges::count(items, verdict, &Item::verdict));
}

bool needs_pause(const Item& item) {
  return item.verdict != Verdict::split && item.verdict != Verdict::too_large &&
         item.verdict != Verdict::more;
}

}  // namespace

void check_options(const PumpOptions& options) {
  if (options.max_items == 0U || options.concurrency == 0U) {
    throw ConfigError{"max_items and concurrency must be at least 1, or unset so that they adapt"};
  }
  if (options.max_bytes == 0 || options.max_bytes > std::size_t{1} << 30U) {
    throw ConfigError{"max_bytes must be between 1 byte and 1 GiB"};
  }
  if (options.first_backoff.count() <= 0 || options.longest_backoff < options.first_backoff) {
    throw ConfigError{"first_backoff must be more than zero, and no more than longest_backoff"};
  }
}

Pump::Pump(const PumpOptions& options, MakeBatch make_batch, std::size_t item_overhead,
           std::uint32_t jitter_seed)
    : options_{options},
      make_batch_{std::move(make_batch)},
      item_overhead_{item_overhead + sizeof(Item)},
      pacer_{options},
      jitter_{jitter_seed} {}

void Pump::open(const Route& route) {
  if (open_) seal();
  if (spare_.empty()) spare_.push_back(make_batch_());
  open_ = std::move(spare_.back());
  spare_.pop_back();
  open_->open(++last_number_, route);
}

void Pump::seal() {
  open_->close();
  open_due_.reset();
  sealed_bytes_ += bytes_of(*open_);
  if (open_->items_.empty()) {
    retire(std::move(open_));
    return;
  }
  queue_.push_back(std::move(open_));
  changed_ = true;
}

void Pump::retire(std::unique_ptr<Batch> batch) {
  sealed_bytes_ -= bytes_of(*batch);
  const bool oversized = batch->body_->size() > options_.max_bytes;
  if (!oversized && spare_.size() < most_spare_batches) spare_.push_back(std::move(batch));
}

void Pump::retire_finished() {
  for (Delivery& delivery : deliveries_) {
    if (delivery.batch->items_.empty()) retire(std::move(delivery.batch));
  }
  std::erase_if(deliveries_, [](const Delivery& delivery) { return !delivery.batch; });
}

void Pump::idle() {
  if (!options_.linger) hurry();
}

void Pump::hurry() {
  if (open_ && !open_->items_.empty()) open_due_ = Clock::time_point::min();
}

void Pump::flush() {
  hurry();
  flushed_ = true;
  paused_until_ = {};
  for (Delivery& delivery : deliveries_) {
    delivery.not_before = {};
    delivery.backoff.reset();
  }
}

void Pump::review(Clock::time_point now) {
  flushed_ = false;
  if (open_) seal();
  for (std::unique_ptr<Batch>& batch : queue_) {
    batch->settle(0, now);
    if (batch->items_.empty()) retire(std::move(batch));
  }
  std::erase(queue_, nullptr);
  for (const Delivery& delivery : deliveries_) {
    if (delivery.sent == 0) delivery.batch->settle(0, now);
  }
  retire_finished();
}

std::optional<Pump::Request> Pump::next(Clock::time_point now) {
  changed_ = false;
  if (!open_due_ && open_ && !open_->items_.empty()) {
    open_due_ = now + options_.linger.value_or(default_linger);
  }
  if (now < paused_until_) return std::nullopt;
  for (Delivery& delivery : deliveries_) {
    if (delivery.sent == 0 && delivery.not_before <= now) return start(delivery, now);
  }
  if (deliveries_.size() >= pacer_.concurrency()) return std::nullopt;
  if (queue_.empty() && open_due_ && *open_due_ <= now) seal();
  if (queue_.empty()) return std::nullopt;

  const std::size_t items = queue_.front()->items_.size();
  deliveries_.push_back({.batch = std::move(queue_.front()),
                         .backoff = {options_.first_backoff, options_.longest_backoff},
                         .started = now,
                         .earlier_successes = successes_,
                         .limit = items});
  queue_.pop_front();
  return start(deliveries_.back(), now);
}

Pump::Request Pump::start(Delivery& delivery, Clock::time_point now) {
  Batch& batch = *delivery.batch;
  delivery.sent = batch.fitting(delivery.limit, pacer_.bytes());
  const std::span sent = std::span{batch.items_}.first(delivery.sent);
  std::shared_ptr<const std::string> body = batch.body_of(sent);
  // Of the items alone: those are what `fitting` can cut down, whatever a batch wraps them in.
  delivery.sent_bytes = 0;
  for (const Item& item : sent) delivery.sent_bytes += item.size;
  delivery.sent_at = now;
  return {.batch = batch.number(),
          .http = {.method = HttpMethod::post,
                   .path = batch.route().path,
                   .body = std::move(body),
                   .content_type = batch.route().content_type}};
}

void Pump::on_result(std::uint32_t batch, const EsResult& result, Clock::time_point now) {
  Delivery& delivery = *std::ranges::find(
      deliveries_, batch, [](const Delivery& each) { return each.batch->number(); });
  std::vector<Item>& items = delivery.batch->items_;
  const std::span sent = std::span{items}.first(delivery.sent);
  const std::uint32_t last_sent = sent.back().position;

  judge(delivery, sent, result);
  convict_suspects(delivery, sent);
  delivery.batch->settle(sent.size(), now);

  const auto unsent = std::ranges::upper_bound(items, last_sent, {}, &Item::position);
  const std::span<const Item> failed{items.begin(), unsent};
  if (const auto pause = result && !failed.empty() ? result->retry_after() : std::nullopt) {
    paused_until_ = std::max(paused_until_, now + std::min(*pause, longest_retry_after));
  }
  plan(delivery, failed, now);

  const auto mistake = std::ranges::find(failed, Verdict::mistake, &Item::verdict);
  if (mistake != failed.end() && successes_ == 0) throw FatalError{*mistake->reason};
  retire_finished();
}

void Pump::judge(Delivery& delivery, std::span<Item> sent, const EsResult& result) {
  const Attempt attempt{.alone = sent.size() == 1, .proven = successes_ > 0};
  Verdict verdict = delivery.batch->judge(result, sent, attempt);
  std::string reason;
  if (verdict != Verdict::done) {
    reason = result ? describe(*result) : result.error().message;
  } else if (auto read = delivery.batch->read(*result, sent, attempt); !read) {
    verdict = Verdict::lost;
    reason = std::move(read.error());
  } else {
    const std::size_t successes = count_of(sent, Verdict::done);
    successes_ += successes;
    if (successes > 0) convicted_ = 0;
    if (count_of(sent, Verdict::too_large) == 0) pacer_.accepted(delivery.sent_bytes);
    return;
  }
  const auto shared = std::make_shared<const std::string>(std::move(reason));
  for (Item& item : sent) {
    item.verdict = verdict;
    item.reason = shared;
  }
}

void Pump::convict_suspects(Delivery& delivery, std::span<Item> sent) {
  const std::size_t suspects = count_of(sent, Verdict::suspect);
  if (suspects == 0 || ++delivery.suspicions < attempts_to_convict) return;
  // Earlier neighbours vouch for the server once; further requests have to find new ones.
  // After a flush there may be none to find, so any success of the run has to do.
  const bool vouched = std::exchange(delivery.earlier_successes, successes_) != successes_ ||
                       (flushed_ && successes_ > 0);
  if (!vouched) {
    if (convicted_ + suspects > most_lone_convictions) {
      if (!flushed_ || !holds_only_suspects()) return;
      throw FatalError{"the server has accepted nothing, and keeps refusing the rest: " +
                       *std::ranges::find(sent, Verdict::suspect, &Item::verdict)->reason};
    }
    convicted_ += suspects;
  }
  for (Item& item : sent) {
    if (item.verdict == Verdict::suspect) item.verdict = Verdict::reject;
  }
}

bool Pump::holds_only_suspects() const {
  return std::ranges::all_of(
      deliveries_, [](const Delivery& each) { return each.suspicions >= attempts_to_convict; });
}

/// Decides how many of the batch's items go next, and when.
void Pump::plan(Delivery& delivery, std::span<const Item> failed, Clock::time_point now) {
  const std::size_t sent = std::exchange(delivery.sent, 0);
  retries_ += failed.size() - count_of(failed, Verdict::more);
  const bool lost = count_of(failed, Verdict::lost) > 0;
  const bool overloaded = lost || count_of(failed, Verdict::retry) > 0;
  const std::size_t doubtful = count_of(failed, Verdict::split);

  if (failed.size() < sent) {
    delivery.failures = 0;
    delivery.backoff.reset();
    delivery.limit = std::max(delivery.limit, sent * 2);
  }
  if (overloaded) {
    pacer_.overloaded();
  } else if (failed.empty()) {
    pacer_.answered(sent, now - delivery.sent_at);
  }
  if (count_of(failed, Verdict::too_large) > 0) pacer_.too_large(delivery.sent_bytes);
  if (doubtful > 0) delivery.limit = (doubtful + 1) / 2;

  const auto worst = std::ranges::find_if(failed, needs_pause);
  if (worst == failed.end()) {
    delivery.trouble.clear();
    return;
  }
  delivery.trouble = *worst->reason;
  // A request can be too much for the server without its saying so.
  if (++delivery.failures > 2 && overloaded) delivery.limit = (sent + 1) / 2;
  if (lost && delivery.failures == 1) return;
  const Clock::duration pause = delivery.backoff.next();
  std::uniform_int_distribution<Clock::rep> shortening{0, pause.count() / 2};
  delivery.not_before = now + pause - Clock::duration{shortening(jitter_)};
}

std::optional<Clock::time_point> Pump::next_due(Clock::time_point now) const {
  std::optional<Clock::time_point> due;
  const auto consider = [&](Clock::time_point time) {
    if (time > now && (!due || time < *due)) due = time;
  };
  consider(paused_until_);
  consider(open_due_.value_or(now));
  for (const Delivery& delivery : deliveries_) {
    consider(delivery.not_before);
    consider(delivery.started + patience);
  }
  return due;
}

std::string Pump::waiting(Clock::time_point now) const {
  for (const Delivery& delivery : deliveries_) {
    if (!delivery.trouble.empty()) return delivery.trouble;
  }
  if (now < paused_until_) return "the server has asked for a pause";
  const auto slow = [&](const Delivery& delivery) { return now >= delivery.started + patience; };
  return std::ranges::any_of(deliveries_, slow) ? "the server has not answered yet" : "";
}

bool Pump::in_flight() const {
  return std::ranges::any_of(deliveries_, [](const Delivery& each) { return each.sent > 0; });
}

}  // namespace freshet::elasticsearch
