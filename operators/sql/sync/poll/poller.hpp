#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <freshet/operators/sql/sync/poll/lineage.hpp>
#include <freshet/operators/sql/sync/poll/position.hpp>
#include <freshet/operators/sql/sync/poll/window.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::sql::syncing {

/// Finds the documents whose rows have changed, by the change columns.
///
/// A poll reads every row from a floor on, the floor's own value and nulls included. A value that
/// was the highest at some time becomes the floor only when all transactions that began before that
/// time, or within `overlap` after it, have ended. So no commit can land below a floor, however
/// late it is, and values are compared only by the database, whatever their type.
class Poller {
 public:
  struct Found {
    IdList changed;
    /// These may be up to date: their rows are not known to have been seen, nor to be new.
    IdList unsure;
    /// All that was under way before this time was committed, or not, when the poll began.
    std::int64_t settled_before = 0;
  };

  /// `lineages` must outlive it.
  Poller(Session& session, std::span<const Lineage> lineages, std::chrono::microseconds overlap);

  [[nodiscard]] bool has_work() const { return !watches_.empty(); }
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

  /// From where to poll after a scan that begins later.
  Position present();
  /// Advances `position`, which may be stored once all that was found is written.
  Found poll(Position& position);

 private:
  struct Watch {
    const Lineage* lineage;
    Window seen;
  };

  Position::Mark mark(Connection& connection) const;
  std::int64_t oldest_transaction(Connection& connection);
  void read(Watch& watch, const Datum& floor, Found& found);

  Session& session_;
  std::int64_t overlap_;
  std::vector<Watch> watches_;
  std::string fingerprint_;
  std::int64_t last_oldest_ = 0;
  Clock::time_point trusted_until_;
  bool warned_ = false;
};

}  // namespace freshet::sql::syncing
