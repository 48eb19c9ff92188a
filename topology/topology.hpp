#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/outputs.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

/// A checked graph of spouts and bolts, made by `TopologyBuilder`. It can be run any number of
/// times.
struct Topology {
  struct Edge {
    std::size_t from;    ///< A position in `components`.
    std::size_t stream;  ///< A position in that component's `outputs`.
  };

  struct Component {
    std::string name;
    std::size_t parallelism = 1;
    std::optional<std::size_t> worker;
    Outputs outputs;
    std::function<std::unique_ptr<Spout>()> make_spout;
    std::function<std::unique_ptr<Bolt>()> make_bolt;

    // Of a spout.
    Replay replay = Replay::in_order;

    // Of a bolt.
    std::vector<Edge> edges;  ///< One for each of `inputs.subscriptions`.
    BoltInputs inputs;
    std::string target;
    bool own_thread = false;

    [[nodiscard]] bool is_spout() const { return make_spout != nullptr; }
  };

  /// Keys the checkpoints and the dead-letter file.
  std::string name;
  /// Each comes after those that it subscribes to.
  std::vector<Component> components;

  /// Whether each task of `bolt` gets the tuples of its `input` from the sender with its own index.
  [[nodiscard]] bool is_one_to_one(const Component& bolt, std::size_t input) const;
};

}  // namespace freshet
