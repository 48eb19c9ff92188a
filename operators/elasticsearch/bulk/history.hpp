#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include <freshet/operators/elasticsearch/bulk/write.hpp>
#include <freshet/topology/bolt.hpp>

namespace freshet::elasticsearch {

/// Remembers which records of each source have written to each document, so that a write that was
/// overtaken on its way here is known for one. It forgets them once the source's acked prefix has
/// passed, after which nothing earlier can come.
class History {
 public:
  explicit History(const BoltContext& context) : context_{context} {}

  /// Notes an arrival. False if it is late, and neither applying nor dropping it would be right.
  [[nodiscard]] bool arrive(const Write& write);
  /// Whether no later record's write has arrived.
  [[nodiscard]] bool is_latest(const Write& write);
  /// Whether a later record's write has been confirmed.
  [[nodiscard]] bool superseded(const Write& write);
  /// Notes that the write joins `batch`, unless a later record's is in there already.
  [[nodiscard]] bool enter(const Write& write, std::uint32_t batch);
  void confirm(const Write& write);

 private:
  /// A replay applies everything again, so all of a newer epoch comes after all of an older one.
  struct Place {
    std::uint32_t epoch = 0;
    std::uint64_t sequence = 0;
    Ordinal ordinal;

    friend auto operator<=>(const Place&, const Place&) = default;
  };

  struct Entry {
    Place latest;
    Place barrier;  // of the latest write that earlier ones cannot be dropped for
    Place confirmed;
    Place entered;
    std::uint32_t batch = 0;  // that `entered` is in
    std::uint32_t routing = 0;
    std::uint32_t source = 0;
  };

  static Place place_of(const Write& write);
  static DocumentKey key_of(const Write& write);

  const BoltContext& context_;
  DocumentTable<Entry> entries_;
  std::size_t forget_at_ = 0;
};

}  // namespace freshet::elasticsearch
