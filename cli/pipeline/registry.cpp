#include <freshet/cli/pipeline/registry.hpp>

#include <freshet/cli/pipeline/commands.hpp>
#include <freshet/cli/pipeline/types/types.hpp>

namespace freshet::cli {

Registry Registry::standard() {
  Registry registry;
  add_file_source(registry);
  add_query_transforms(registry);
  add_index_sink(registry);
  add_aggregate_sink(registry);
  add_run_command(registry);
  add_check_command(registry);
  add_rebuild_commands(registry);
  add_connectors(registry);
  return registry;
}

}  // namespace freshet::cli
