#include <freshet/runtime/cluster/wire_report.hpp>

#include <algorithm>
#include <array>
#include <format>

#include <freshet/topology/log.hpp>

namespace freshet::runtime {
namespace {

/// In the order of `wire::Report::Outcome`.
constexpr std::array outcomes{Report::Outcome::finished, Report::Outcome::stopped,
                              Report::Outcome::failed, Report::Outcome::misconfigured};
constexpr std::size_t longest_error = 8192;

}  // namespace

wire::Report to_wire(const Report& report, std::size_t worker) {
  wire::Report result;
  result.set_outcome(static_cast<wire::Report::Outcome>(
      std::ranges::find(outcomes, report.outcome) - outcomes.begin()));
  result.set_error(report.error.substr(0, longest_error));
  for (const Report::Component& component : report.components) {
    auto& counters = *result.add_components()->mutable_counters();
    for (const auto& [name, value] : component.counters) counters[log::printable(name)] = value;
  }
  result.set_earlier_dead_letters(report.earlier_dead_letters);
  if (!report.dead_letter_file.empty()) {
    (*result.mutable_dead_letter_files())[static_cast<std::uint32_t>(worker)] =
        report.dead_letter_file;
  }
  return result;
}

void add_report(wire::Report& job, const wire::Report& part, std::size_t worker) {
  if (!is_failure(job)) {
    job.set_outcome(std::max(job.outcome(), part.outcome()));
    if (is_failure(part)) job.set_error(std::format("on worker {}: {}", worker, part.error()));
  }
  for (int at = 0; at < part.components_size(); ++at) {
    if (at == job.components_size()) job.add_components();
    auto& sums = *job.mutable_components(at)->mutable_counters();
    for (const auto& [name, value] : part.components(at).counters()) sums[name] += value;
  }
  job.set_earlier_dead_letters(job.earlier_dead_letters() + part.earlier_dead_letters());
  job.mutable_dead_letter_files()->insert(part.dead_letter_files().begin(),
                                          part.dead_letter_files().end());
}

Report from_wire(const wire::Report& job, Report own, std::size_t worker,
                 const std::vector<std::string>& addresses) {
  own.outcome = wire::Report::Outcome_IsValid(job.outcome())
                    ? outcomes.at(static_cast<std::size_t>(job.outcome()))
                    : Report::Outcome::failed;
  own.error = job.error();
  for (int at = 0; Report::Component& component : own.components) {
    if (at == job.components_size()) break;
    const auto& counters = job.components(at++).counters();
    component.counters = {counters.begin(), counters.end()};
  }
  own.earlier_dead_letters = job.earlier_dead_letters();
  for (const auto& [owner, file] : job.dead_letter_files()) {
    if (owner == worker) {
      own.dead_letter_file = file;
    } else if (owner < addresses.size()) {
      own.remote_dead_letter_files[addresses[owner]] = file;
    }
  }
  return own;
}

}  // namespace freshet::runtime
