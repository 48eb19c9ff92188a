#pragma once

// An alias's indices are told apart by further aliases, so that one request changes every role:
//
//   ALIAS.freshet-pending    on the index that is being loaded
//   ALIAS.freshet-previous   on the one that was live before the last swap
//   INDEX.freshet-write      on each for good. It is what Freshet writes to.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/es_alias.hpp>
#include <freshet/operators/elasticsearch/rebuild/admin.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::elasticsearch {

/// Each alias with its filter, routing and other properties.
using Aliases = std::map<std::string, Json, std::less<>>;

/// The request body for `_aliases`, whose actions are applied together or not at all.
class AliasActions {
 public:
  AliasActions& add(std::string_view index, std::string_view alias, JsonView properties = {});
  /// With `guarded`, the whole request fails with a 404 if the alias is not there.
  AliasActions& remove(std::string_view index, std::string_view alias, bool guarded = false);
  AliasActions& remove_index(std::string_view index);

  [[nodiscard]] bool empty() const { return actions_.text() == "[]"; }
  /// A repeated request can be refused though the first was applied, so the caller looks again.
  Admin::Reply apply(const Admin& admin) const;

 private:
  JsonArray actions_;
};

/// Where an alias and its kin pointed at one moment.
class AliasState {
 public:
  AliasState(const Admin& admin, std::string alias);

  /// A name that no index of `alias` has had.
  static std::string new_index_name(std::string_view alias);
  static std::string write_alias(std::string_view index);
  static std::string pending_alias(std::string_view alias);
  static std::string previous_alias(std::string_view alias);
  /// Whether it is one of the three kinds above.
  static bool is_private(std::string_view alias);

  /// False if the server would not say. Nothing is then known to exist.
  [[nodiscard]] bool readable() const { return readable_; }
  /// The indices that the name stands for, be it their alias or their own.
  [[nodiscard]] std::vector<std::string> live() const;
  [[nodiscard]] std::vector<std::string> holders_of(std::string_view alias) const;
  [[nodiscard]] const Aliases& aliases_of(const std::string& index) const;
  /// Those that Freshet made for this alias.
  [[nodiscard]] std::vector<std::string> own_indices() const;
  [[nodiscard]] bool is_own(const std::string& index) const;
  /// Whether the alias stands for only a part of `index`, picked by routing or a filter.
  [[nodiscard]] bool is_shared(const std::string& index) const;
  [[nodiscard]] EsGeneration generation(const std::string& index) const;
  /// For a name that is written to as it is.
  [[nodiscard]] EsGeneration by_name() const { return {.identity = alias_, .write_to = alias_}; }

 private:
  std::string alias_;
  bool readable_ = false;
  std::map<std::string, Aliases> indices_;
};

}  // namespace freshet::elasticsearch
