#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <freshet/topology/stored_values.hpp>

namespace freshet::transactional {

/// Tuples whose values are copied into shared blocks, so that keeping one costs no allocation and
/// does not hold on to the batch that it arrived in.
class TupleBuffer {
 public:
  void add(const Schema& schema, Values values, const Origin& origin = {}) {
    const std::size_t size = stored_size(values);
    if (!block_ || size > free_.size()) grow(size);
    const Tuple lent{schema, store_values(values, free_.data()), origin, 0, block_};
    free_ = free_.subspan(size);
    tuples_.push_back(lent);
  }

  [[nodiscard]] std::vector<Tuple>& tuples() { return tuples_; }

 private:
  void grow(std::size_t needed) {
    constexpr std::size_t block_bytes = std::size_t{64} * 1024;
    const std::size_t words = std::max(needed, block_bytes) / sizeof(std::uint64_t);
    // NOLINTNEXTLINE(*-avoid-c-arrays)
    auto memory = std::make_shared_for_overwrite<std::uint64_t[]>(words);
    free_ = std::as_writable_bytes(std::span{memory.get(), words});
    block_ = std::move(memory);
  }

  std::vector<Tuple> tuples_;
  Tuple::Owner block_;
  std::span<std::byte> free_;
};

}  // namespace freshet::transactional
