#pragma once

#include <optional>
#include <string>

#include <freshet/runtime/status/diagnosis.hpp>
#include <freshet/runtime/status/history.hpp>

namespace freshet::runtime {

/// The body of `/api/status`, whose members page/status.d.ts lists.
std::string status_json(const std::optional<Job>& job, const Diagnosis& diagnosis,
                        const History& history, double time);

}  // namespace freshet::runtime
