#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/sql/batch_bolt.hpp>
#include <freshet/operators/sql/cache_options.hpp>
#include <freshet/operators/sql/join.hpp>
#include <freshet/operators/sql/lookup.hpp>

namespace freshet::sql {

/// What holds for every way of assembling.
struct AssemblyOptions {
  BatchOptions batch;
  /// For the answers to one batch, which is split until they fit.
  std::size_t answer_bytes = std::size_t{32} << 20U;
  /// A record that gets no answer is dropped.
  bool required = false;
  /// A record that is dropped goes on as a delete, since an earlier version may have passed.
  bool drops_delete = false;
};

/// Where a lookup's key comes from, and where its answer goes.
struct LookupFields {
  /// Names or dotted paths. If there is one and it holds an array, each element is looked up.
  std::vector<std::string> key;
  std::string into;
  /// For a key that has no answer, is null or is missing. If not set, that is null, but a key that
  /// is to be replaced in place stays.
  std::optional<Json> otherwise;
  CacheOptions cache;
};

/// Adds an answer to the document of each `Record`, and emits the records in their order. Deletes
/// pass untouched, and so does a partial update that lacks the key.
class LookupBolt : public BatchBolt {
 public:
  LookupBolt(LookupMaker make, LookupFields fields, AssemblyOptions options = {});

  [[nodiscard]] BoltDeclaration declare() const final { return {.fields = record_fields()}; }

 private:
  std::unique_ptr<BatchWork> make_work(BoltContext& context, const LookupContext& thread) final;

  LookupMaker make_;
  LookupFields fields_;
  AssemblyOptions options_;
};

/// Runs one query for each batch, and one more for each nested join.
class JoinBolt final : public LookupBolt {
 public:
  JoinBolt(const DatabaseConfig& database, const Join& join, AssemblyOptions options = {});
};

/// Maps a key to a value.
class MapBolt final : public LookupBolt {
 public:
  /// `values` is an object. The key 7 finds its member "7".
  MapBolt(JsonView values, const LookupFields& fields, AssemblyOptions options = {});
  /// `query` gives the key's columns, and then the value's. Unless it has `in (:keys)`, it is run
  /// as a subquery with that condition.
  MapBolt(const DatabaseConfig& database, const std::string& query, const LookupFields& fields,
          AssemblyOptions options = {});
};

/// The join that a `MapBolt` runs. Throws `ConfigError` if `query` has the wrong number of columns.
Join join_for_map(Connection& connection, const std::string& query, const LookupFields& fields);

}  // namespace freshet::sql
