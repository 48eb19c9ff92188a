#include <freshet/operators/sql/sync/poll/window.hpp>

#include <algorithm>

#include <freshet/topology/value.hpp>

namespace freshet::sql::syncing {
namespace {
constexpr std::size_t most_hashes = std::size_t{1} << 20U;
}  // namespace

std::uint64_t Window::hash_of(Row row) {
  std::uint64_t hash = 0;
  for (const Cell& cell : row) hash = (cell.is_null() ? Value{} : Value{cell.text}).hash(hash);
  return hash;
}

void Window::add(std::uint64_t hash) {
  ++count_;
  sum_ += hash;
  if (hashes_.size() < most_hashes) hashes_.push_back(hash);
}

void Window::seal() {
  std::ranges::sort(hashes_);
  sealed_ = true;
}

bool Window::claim(std::uint64_t hash) {
  // Equal hashes are claimed from the first on, so the unclaimed ones sort after them.
  const auto free = std::ranges::partition_point(hashes_, [&](const std::uint64_t& kept) {
    return kept < hash ||
           (kept == hash && claimed_[static_cast<std::size_t>(&kept - hashes_.data())]);
  });
  if (free == hashes_.end() || *free != hash) return false;
  claimed_[static_cast<std::size_t>(free - hashes_.begin())] = true;
  return true;
}

}  // namespace freshet::sql::syncing
