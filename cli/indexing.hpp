#pragma once

#include <memory>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>
#include <freshet/operators/file/file_options.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::cli {

/// The flags that say which document a record is, and what is done to it. Empty means "not given".
struct DocumentFlags {
  std::string index;
  std::string id_field;
  std::string action;
  std::string routing_field;
  std::string version_field;
  std::string pipeline;

  /// Throws `ConfigError` for flags that do not go together.
  [[nodiscard]] EsMapping mapping() const;
  /// Throws `ConfigError` if no index is named.
  void require_index() const;
  /// For dead letters, which change no document that exists unless `overwrite` allows it.
  [[nodiscard]] EsMapping retry_mapping(bool overwrite) const;
  /// Whether `create` can stand in for the action, and the last record for an id says it all.
  [[nodiscard]] bool replaces_whole_documents() const;

  friend bool operator==(const DocumentFlags&, const DocumentFlags&) = default;
};

/// Where a load's records go. Each of its dead letters has this as `retry`, so it holds no secret.
struct Destination {
  std::vector<std::string> urls;
  std::string cluster_name;
  DocumentFlags documents;

  /// Whatever order the nodes were listed in.
  static Destination of(const EsConfig& cluster, DocumentFlags documents);
  [[nodiscard]] Json to_json() const;
  /// Lets a `FileSpout` remember what it has sent here.
  [[nodiscard]] FileTarget file_target(std::shared_ptr<EsTransport> client) const;
  /// Takes what is still empty here from a letter's `retry`. Throws `BadRecord` if that is wrong.
  void complete_from(JsonView retry);

  friend bool operator==(const Destination&, const Destination&) = default;
};

/// Maps tuples of `source` and `id`.
class RecordMapper : public DefaultEsTupleMapper {
 public:
  /// With an `id_field`, the id comes from the document instead.
  RecordMapper(EsMapping mapping, std::string routing_field, std::string id_field = {},
               bool equal_version_wins = false)
      : DefaultEsTupleMapper{std::move(mapping)},
        routing_field_{std::move(routing_field)},
        id_field_{std::move(id_field)},
        equal_version_wins_{equal_version_wins} {}

  [[nodiscard]] EsValue id(const Tuple& tuple) const override;
  [[nodiscard]] EsValue routing(const Tuple& tuple) const override;
  [[nodiscard]] EsParams params(const Tuple& tuple) const override;

 private:
  std::string routing_field_;
  std::string id_field_;
  bool equal_version_wins_;
};

/// The string or number at `field`, as text. Throws `BadRecord`, naming `flag`, if there is none.
std::string text_of_field(JsonView document, std::string_view field, std::string_view flag);

}  // namespace freshet::cli
