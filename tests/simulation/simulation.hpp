#pragma once

#include <cstdint>
#include <string>

#include <freshet/tests/simulation/tally.hpp>

namespace freshet::simulation {

struct Outcome {
  std::string fault;  ///< Empty if all promises were kept.
  std::uint64_t digest = 0;
};

/// Runs the job that `seed` stands for until it has finished, through the faults that it stands
/// for. With `trace`, it prints the job, each fault and the log, which does not change the run.
Outcome simulate(std::uint64_t seed, Tally& tally, bool trace);

}  // namespace freshet::simulation
