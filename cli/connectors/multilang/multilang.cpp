#include <freshet/cli/connectors/multilang/multilang.hpp>

namespace freshet::cli {

void add_multilang(Registry& registry) {
  add_shell_steps(registry);
  add_storm_steps(registry, nullptr);
  add_storm_command(registry);
}

}  // namespace freshet::cli
