#include <freshet/operators/sql/sync/run/handoff.hpp>

#include <utility>

#include <freshet/operators/sql/database.hpp>

namespace freshet::sql::syncing {
namespace {

constexpr std::size_t most_batches = 2;

template <class Item>
std::optional<Item> take_first(std::deque<Item>& items) {
  if (items.empty()) return std::nullopt;
  std::optional<Item> first{std::move(items.front())};
  items.pop_front();
  return first;
}

}  // namespace

void Handoff::change(const std::function<void()>& action) {
  const std::scoped_lock lock{mutex_};
  action();
  changed_.notify_one();
}

void Handoff::push(Batch batch) {
  std::unique_lock lock{mutex_};
  if (!changed_.wait(lock, stop_, [this] { return batches_.size() < most_batches; })) {
    throw Cancelled{};
  }
  batches_.push_back(std::move(batch));
  ++unsettled_;
  lock.unlock();
  wake_();
}

void Handoff::await_settled() {
  std::unique_lock lock{mutex_};
  if (!changed_.wait(lock, stop_, [this] { return unsettled_ == 0; })) throw Cancelled{};
}

std::optional<Request> Handoff::take_request(Clock::time_point deadline) {
  std::unique_lock lock{mutex_};
  changed_.wait_until(lock, stop_, deadline, [this] { return !requests_.empty(); });
  if (stop_.stop_requested()) throw Cancelled{};
  return take_first(requests_);
}

void Handoff::served() {
  change([this] { --open_requests_; });
  wake_();
}

void Handoff::set_caught_up(bool caught_up) {
  change([&] { caught_up_ = caught_up; });
  wake_();
}

void Handoff::fail(std::exception_ptr failure) {
  change([&] { failure_ = std::move(failure); });
  wake_();
}

std::optional<Batch> Handoff::take() {
  const std::scoped_lock lock{mutex_};
  if (batches_.empty() && failure_) std::rethrow_exception(failure_);
  if (batches_.size() == most_batches) changed_.notify_one();
  return take_first(batches_);
}

void Handoff::settled() {
  change([this] { --unsettled_; });
}

void Handoff::request(Request request) {
  change([&] {
    requests_.push_back(std::move(request));
    ++open_requests_;
  });
}

std::size_t Handoff::open_requests() const {
  const std::scoped_lock lock{mutex_};
  return open_requests_;
}

bool Handoff::is_done() const {
  const std::scoped_lock lock{mutex_};
  return caught_up_ && open_requests_ == 0 && unsettled_ == 0 && !failure_;
}

}  // namespace freshet::sql::syncing
