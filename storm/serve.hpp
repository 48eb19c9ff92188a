#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include <freshet/runtime/run.hpp>
#include <freshet/topology/bolt.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

struct ServeOptions {
  /// For the state directory, the checkpoint store and the limits on memory.
  RunOptions run;
  /// A larger tuple from Storm is a dead letter.
  std::size_t max_message_bytes = std::size_t{100} << 20U;
  /// Gives each of a bolt's tuples a key from its content, so that a document without an id gets
  /// one that a replay repeats. Equal tuples are then one document.
  bool content_ids = false;
};

/// For `main`: runs an operator as the child of Storm's `ShellBolt` or `ShellSpout`, until Storm
/// goes, and returns the exit status. From then on, what is printed to standard output goes to
/// standard error. See docs/storm.md.
int serve_under_storm(std::function<std::unique_ptr<Bolt>()> make,
                      const ServeOptions& options = {});
int serve_under_storm(const std::function<std::unique_ptr<Spout>()>& make,
                      const ServeOptions& options = {});

///     int main() { return serve_under_storm<EsIndexBolt>(EsConfig{url}); }
template <class Operator, class... Args>
  requires std::derived_from<Operator, Bolt> || std::derived_from<Operator, Spout>
int serve_under_storm(Args... arguments) {
  return serve_under_storm([... arguments = std::move(arguments)] {
    return std::make_unique<Operator>(Args(arguments)...);
  });
}

}  // namespace freshet
