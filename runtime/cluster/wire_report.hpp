#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <freshet/proto/link.pb.h>
#include <freshet/runtime/report.hpp>

namespace freshet::runtime {

inline bool is_failure(const wire::Report& report) {
  return report.outcome() == wire::Report::FAILED ||
         report.outcome() == wire::Report::MISCONFIGURED;
}

/// The report of `worker`'s own tasks.
wire::Report to_wire(const Report& report, std::size_t worker);

/// Adds one worker's report to the job's. The worst outcome and the first error stand.
void add_report(wire::Report& job, const wire::Report& part, std::size_t worker);

/// `own` is this worker's report, which supplies the names and the time.
Report from_wire(const wire::Report& job, Report own, std::size_t worker,
                 const std::vector<std::string>& addresses);

}  // namespace freshet::runtime
