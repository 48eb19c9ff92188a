#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet {

namespace elasticsearch {
class Admin;
}

/// One index behind an alias, as its writers need to know it.
struct EsGeneration {
  /// What checkpoints belong to: the index if Freshet made it, and else the alias.
  std::string identity;
  /// What to write to. Where it can, this is a private alias that never moves, so that a writer
  /// which has not yet noticed a swap cannot put older documents into the new index. Nor
  /// can a late write to it recreate an index that was deleted.
  std::string write_to;

  friend bool operator==(const EsGeneration&, const EsGeneration&) = default;
};

/// The name that searches use, and the indices that stand behind it in turn. Safe from any thread.
/// Unless stated otherwise, its calls wait out an outage, and throw `FatalError` for a refusal or
/// once `stop` is requested. See docs/rebuilding.md.
class EsAlias {
 public:
  struct View {
    /// Nothing if no index, alias or data stream has the name.
    std::optional<EsGeneration> live;
    /// What a rebuild is loading.
    std::optional<EsGeneration> pending;
  };

  /// Checks the connection.
  EsAlias(EsConfig cluster, std::string name, std::stop_token stop = {});

  /// Throws `Unavailable` after a few seconds without an answer.
  [[nodiscard]] View look(const std::stop_token& stop = {}) const;
  /// The live index. If there is none, it makes one behind the alias from `definition`, an object
  /// with any of `settings` and `mappings`. A name that a template reserves for a data stream, or
  /// that the account may not create an alias with, is left to the first write.
  [[nodiscard]] EsGeneration ensure(JsonView definition) const;

 private:
  std::string name_;
  std::shared_ptr<const elasticsearch::Admin> admin_;
};

/// Creates plain indices. Its calls block, throw `Unavailable` after a few seconds without an
/// answer, and `FatalError` for a refusal.
class EsIndexCreator {
 public:
  /// Checks the connection.
  explicit EsIndexCreator(EsConfig cluster);

  /// Leaves alone whatever has that name already. `definition` is as for `EsAlias::ensure`.
  void create(const std::string& index, JsonView definition) const;

 private:
  std::shared_ptr<const elasticsearch::Admin> admin_;
};

}  // namespace freshet
