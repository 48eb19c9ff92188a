#pragma once

#include <string>
#include <vector>

#include <freshet/runtime/plan.hpp>

namespace freshet::runtime {

/// All that workers must agree on, a fact to a line.
std::vector<std::string> plan_facts(const Plan& plan, const std::vector<std::string>& addresses);

}  // namespace freshet::runtime
