#pragma once

#include <cstddef>
#include <set>
#include <string>

#include <freshet/tests/simulation/job.hpp>
#include <freshet/tests/simulation/model/model_server.hpp>

namespace freshet::simulation {

/// Works out in one plain loop what `job` must leave, and returns the first difference, or nothing.
/// `letters` are the records that are dead letters.
std::string find_difference(const Job& job, const testing::ModelServer& server,
                            const std::set<std::size_t>& letters);

}  // namespace freshet::simulation
