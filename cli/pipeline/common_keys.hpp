#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <freshet/cli/connection.hpp>
#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/operators/elasticsearch/es_checkpoints.hpp>

namespace freshet::cli {

/// The keys of a pipeline file that belong to no step, bound to the members here.
struct CommonKeys {
  explicit CommonKeys(const Registry& registry);
  CommonKeys(const CommonKeys&) = delete;
  CommonKeys& operator=(const CommonKeys&) = delete;
  ~CommonKeys() = default;

  Options top;
  std::string name;
  std::size_t parallelism = 1;
  std::map<std::string, std::unique_ptr<SourceWrapper>> wrappers;

  Options cluster;
  ConnectionFlags connection;
  std::string checkpoint_index = EsCheckpointOptions{}.index;
};

/// The step's own keys, and those that every step has.
void declare_step(Options& add, Step& step, std::optional<std::size_t>& worker);

}  // namespace freshet::cli
