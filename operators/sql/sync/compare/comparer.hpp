#pragma once

#include <memory>
#include <string>
#include <vector>

#include <freshet/operators/sql/sync/compare/inline_bolt.hpp>
#include <freshet/operators/sql/sync/compare/patience.hpp>
#include <freshet/operators/sql/sync/difference.hpp>
#include <freshet/operators/sql/sync/read/batch.hpp>
#include <freshet/operators/sql/sync/sync_options.hpp>

namespace freshet::sql::syncing {

/// Assembles documents as the topology would, and holds them against the stored ones.
class Comparer {
 public:
  /// The most that one batch should have.
  static constexpr std::size_t batch_size = 1000;

  /// `mirror` must have a replica, and outlive this.
  Comparer(const Mirror& mirror, TaskInfo task, Patience patience);

  /// Waits out outages. A row that cannot be assembled is missing or different.
  void compare(const Batch& batch, const DifferenceListener& found);
  /// For each item, whether its document is stored and the transforms let the item pass.
  std::vector<bool> can_update(const Batch& batch);

  [[nodiscard]] Replica& replica() { return *replica_; }
  [[nodiscard]] const Patience& patience() const { return patience_; }

 private:
  struct Sides {
    std::vector<Draft> drafts;
    std::vector<std::optional<Json>> stored;
  };

  std::vector<Draft> assemble(const Batch& batch);
  Sides both_sides(const Batch& batch);

  const Mirror& mirror_;
  TaskInfo task_;
  Patience patience_;
  std::vector<std::string> ignored_;
  std::unique_ptr<Replica> replica_;
  std::vector<std::unique_ptr<InlineBolt>> transforms_;  // made when first needed
};

}  // namespace freshet::sql::syncing
