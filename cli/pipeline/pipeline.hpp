#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/cli/pipeline/settings_reader.hpp>
#include <freshet/operators/elasticsearch/es_checkpoints.hpp>

namespace freshet::cli {

/// What a pipeline file says.
struct Pipeline {
  template <class Role>
  struct Entry {
    std::shared_ptr<const Role> step;
    std::string type;
    std::string component;  ///< Its name in the topology and the report.
    std::size_t line = 0;
    std::optional<std::size_t> worker;
  };

  /// Knows the file's name and its keys, for messages.
  SettingsReader reader;
  /// Absolute; empty for a pipe.
  std::filesystem::path file;

  std::string name;
  std::size_t parallelism = 1;
  EsConfig cluster;
  std::size_t cluster_line = 1;
  bool names_cluster = false;
  std::string checkpoint_index = EsCheckpointOptions{}.index;
  Entry<Source> source;
  /// `source.step` before any wrapper.
  std::shared_ptr<const Source> bare_source;
  std::vector<Entry<Transform>> transforms;
  Entry<Sink> sink;

  /// Changes with the cluster, the sink's index, and any variable outside `source`. Empty if the
  /// cluster takes credentials, which must not go into a hash that is stored.
  std::string fingerprint;

  /// `-` is standard input. It connects to nothing. Throws `ConfigError` with file and line.
  static Pipeline read(const std::filesystem::path& path, const Registry& registry);

  /// What its source is told for a run with `--once`.
  [[nodiscard]] SourceContext source_context() const;
  [[nodiscard]] TransformContext transform_context() const;
  /// Whether a transform may set or remove `field`.
  [[nodiscard]] bool may_change(std::string_view field) const;

  /// Calls `action`, and has any `ConfigError` from it point to `entry`.
  void at(const auto& entry, const std::function<void()>& action) const {
    reader.at(entry.line, entry.type, action);
  }
};

}  // namespace freshet::cli
