#pragma once

#include <cstddef>
#include <memory>
#include <set>

#include <freshet/tests/simulation/job.hpp>
#include <freshet/tests/simulation/machine/scheduler.hpp>
#include <freshet/tests/simulation/tally.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::simulation {

/// What a job's operators share, and what outlasts its processes.
struct Surroundings {
  const Job& job;
  Scheduler& scheduler;
  Tally& tally;
  std::size_t faults_left;      ///< For operators to commit, by chance.
  std::size_t throws_left = 3;  ///< Too few to condemn a record.
  std::set<std::size_t> acked;
  std::set<std::size_t> streamed_letters;
};

/// The operators of `job.nodes[node]`. Their fields are those that `DefaultEsTupleMapper` reads,
/// and `record`.
std::unique_ptr<Spout> make_spout(Surroundings& surroundings, std::size_t node);
std::unique_ptr<Bolt> make_bolt(Surroundings& surroundings, std::size_t node);

}  // namespace freshet::simulation
