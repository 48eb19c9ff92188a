#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <freshet/topology/transactional/stream.hpp>

namespace freshet::transactional {

/// What the steps of one stream share. It grows as they are declared.
struct StreamPlan {
  struct Persisted {
    std::string component;
    std::string name;  ///< The factory's.
    /// The key and the aggregates, which must not change under stored totals. Else empty.
    std::string definition;
    MakeFactory make_factory;
  };

  TopologyBuilder* builder = nullptr;  ///< Only while steps are declared.
  std::string spout;
  StreamOptions options;
  std::function<std::unique_ptr<Spout>()> make_spout;
  std::vector<Persisted> states;
  std::vector<std::string> steps;
};

}  // namespace freshet::transactional
