#include <freshet/operators/elasticsearch/bulk/tally.hpp>

#include <algorithm>
#include <cstddef>

namespace freshet::elasticsearch {

/// Drops what is acked, and makes room well past `sequence`.
void Tally::slide(std::uint64_t sequence) {
  std::vector<std::uint32_t>& epochs = window_->epochs;
  const std::uint64_t first = std::clamp(context_.acked_prefix(source_), window_->first, sequence);
  const auto acked = static_cast<std::ptrdiff_t>(std::min(first - window_->first, epochs.size()));
  epochs.erase(epochs.begin(), epochs.begin() + acked);
  window_->first = first;
  epochs.resize(((sequence - first) * 2) + 1024);
}

}  // namespace freshet::elasticsearch
