#pragma once

#include <optional>
#include <string>

#include <freshet/runtime/status/diagnosis.hpp>

namespace freshet::runtime {

/// The body of `/metrics`. It has this worker's own tasks and links only, so that a sum over all
/// workers counts nothing twice.
std::string prometheus_text(const std::optional<Job>& job, const Diagnosis& diagnosis);

}  // namespace freshet::runtime
