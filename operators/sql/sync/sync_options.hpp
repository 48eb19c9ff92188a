#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/sql/sync/replica.hpp>
#include <freshet/topology/bolt.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::sql {

/// The field in which a rebuild notes when it read a row. It never counts as a difference.
inline constexpr std::string_view index_time_field = "_indexTime";

/// What becomes of a source's rows, for comparing them with what is stored.
struct Mirror {
  /// What the sink has stored. Without it nothing is compared, so there are no sweeps.
  ReplicaFactory replica;
  /// The bolts between the spout and the sink, in order. Each takes and emits `Record`s.
  std::vector<std::function<std::unique_ptr<Bolt>()>> transforms;
  /// Fields in which a stored document may differ, such as one that an ingest pipeline adds.
  std::vector<std::string> ignored_fields;
  /// The share of the stored documents, rounded up, that a sweep or a repair may delete. A wrong
  /// database must not empty the index. 1 allows all.
  double tolerance = 0.1;
};

/// Where a change event has what is needed. The paths are names or dotted paths.
struct EventFormat {
  /// If an event has this member, the other paths start there.
  std::string envelope;
  /// The row after the change, or an array of such. Empty means the event itself.
  std::string after;
  /// The row before the change, which names the parent that a joined row has left.
  std::string before;
  /// The name of the row's table. Without it, every event is of the source's own table.
  std::string table;
  /// The source's own table. If empty, it is any that no join names.
  std::string root_table;
  /// Where a row of that table has its key, if not under the columns' names. A key of one column
  /// may be an array of keys.
  std::vector<std::string> key;
  /// An event of that table updates the columns that it has, without a query.
  bool partial = false;

  static EventFormat debezium() {
    return {.envelope = "payload", .after = "after", .before = "before", .table = "source.table"};
  }
};

/// Messages that say which rows have changed.
struct ChangeEvents {
  /// A spout that emits each event as its `source`, such as a queue's. It hears an event's ack once
  /// the documents are written. For `Mode::once` it must finish when it has caught up.
  std::function<std::unique_ptr<Spout>()> spout;
  EventFormat format;
  /// Asked after each batch of events has arrived. An index that it names gets the changes too.
  std::function<std::string()> pending_index;
};

struct SyncOptions {
  enum class Mode : std::uint8_t {
    follow,  ///< Loads all rows if there is no checkpoint, then polls, sweeps and takes events.
    once,    ///< The same, until the sink has all that was committed before the start.
    scan,    ///< Gives every row, and keeps no checkpoint.
    ids,     ///< Gives the documents in `ids`, or their deletes, and keeps no checkpoint.
  };

  Mode mode = Mode::follow;
  Mirror mirror;
  ChangeEvents events;

  /// The pause between two polls.
  std::chrono::milliseconds every = std::chrono::seconds{5};
  /// How long after a change column's value was chosen its transaction may begin or, where the
  /// database does not show open transactions, end.
  std::chrono::milliseconds overlap = std::chrono::seconds{10};
  /// Whether all documents are compared with their rows, at the start and then from time to time.
  bool sweep = true;
  /// The pause between two sweeps. By default twenty times what the last took, and at least twice
  /// `every`.
  std::optional<std::chrono::milliseconds> sweep_every;
  /// What the index's `gc_deletes` is raised to. A document that takes longer to be written could
  /// undo a delete, so it is assembled and written again.
  std::chrono::milliseconds gc_deletes = std::chrono::minutes{15};

  /// What `position_of` gave before a scan. A scan with several tasks needs it. After the scan it
  /// stands in for a missing checkpoint, and a sweep then makes up for what the scan has missed.
  std::optional<std::string> seed;
  /// With a seed, documents get the `index_time_field`, except in `Mode::follow`.
  bool index_time = true;
  std::shared_ptr<IdList> ids;
};

}  // namespace freshet::sql
