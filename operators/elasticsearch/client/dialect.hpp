#pragma once

#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/client/server_info.hpp>

namespace freshet::elasticsearch {

/// The one place that knows which requests a server understands. A server that will not describe
/// itself is taken for a current one.
class Dialect {
 public:
  explicit Dialect(const ServerInfo& server);

  /// Whether requests name a mapping type, as they do up to Elasticsearch 6.
  [[nodiscard]] bool has_mapping_types() const { return mapping_types_; }
  /// The type to name where the user gave none. Empty without mapping types.
  [[nodiscard]] std::string_view default_type() const { return mapping_types_ ? "_doc" : ""; }

  /// The path for a request whose body or reply holds mappings without a type: creating or reading
  /// an index, or its `_mapping`. An index that is created so has the default type.
  [[nodiscard]] std::string typeless(std::string path) const;
  /// The path for a get, `_mget` or search whose sources must be whole. From 9.2 on, Elasticsearch
  /// leaves vectors out unless it is asked for them.
  [[nodiscard]] std::string with_vectors(std::string path) const;
  /// "/INDEX/_bulk", for action lines that name neither index nor type.
  [[nodiscard]] std::string bulk_path(std::string_view index) const;

  /// `require_alias` on a bulk request.
  [[nodiscard]] bool can_require_alias() const { return require_alias_; }
  /// `must_exist` on the removal of an alias. Without it, a stale swap adds a second index.
  [[nodiscard]] bool can_guard_alias_removal() const { return must_exist_; }
  /// `is_hidden` on an alias.
  [[nodiscard]] bool has_hidden_aliases() const { return hidden_aliases_; }
  /// `_forcemerge?wait_for_completion=false`, which answers with a task.
  [[nodiscard]] bool merges_in_background() const { return background_merge_; }
  /// A serverless service has no `_nodes`, `_cluster/health` or `_forcemerge`, and refuses settings
  /// for shards, replicas and `gc_deletes`.
  [[nodiscard]] bool is_serverless() const { return serverless_; }

 private:
  bool mapping_types_;
  bool require_alias_;
  bool must_exist_;
  bool hidden_aliases_;
  bool background_merge_;
  bool hides_vectors_;
  bool serverless_;
};

}  // namespace freshet::elasticsearch
