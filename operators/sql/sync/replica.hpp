#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/sql/database.hpp>
#include <freshet/operators/sql/sync/id_list.hpp>

namespace freshet::sql {

/// Reads what a sink has stored, so that it can be compared with its source. One that does not
/// exist yet is empty. Calls block, and may be repeated after they have thrown `Unavailable`.
class Replica {
 public:
  Replica() = default;
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  virtual ~Replica() = default;

  [[nodiscard]] virtual bool is_empty() = 0;
  /// The document with each id, or nothing.
  [[nodiscard]] virtual std::vector<std::optional<Json>> get(std::span<const std::string> ids) = 0;
  /// Whether `stored` is what storing `document` gives, apart from the fields `ignored`.
  [[nodiscard]] virtual bool holds(JsonView stored, JsonView document,
                                   std::span<const std::string> ignored) const = 0;

  /// Adds the next few of all its ids, and says whether there are more. After the last, or an
  /// exception, it starts from the beginning.
  virtual bool list(IdList& ids) = 0;

  /// Has a delete keep older writes out for `wanted`, and returns for how long it does. Nothing if
  /// that must be asked again later. `other` names another index of the same cluster.
  virtual std::optional<std::chrono::milliseconds> keep_deletes(std::chrono::milliseconds wanted,
                                                                const std::string& other) = 0;
};

/// Setting the token ends any call to the replica.
using ReplicaFactory = std::function<std::unique_ptr<Replica>(std::stop_token)>;

/// An index, or an alias of one. It needs the rights to read it and, for `gc_deletes`, to manage
/// it.
ReplicaFactory index_replica(EsConfig cluster, std::string index);

}  // namespace freshet::sql
