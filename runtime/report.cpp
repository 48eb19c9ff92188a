#include <freshet/runtime/report.hpp>

#include <array>
#include <format>
#include <utility>

#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

constexpr std::array<std::string_view, 5> outcome_names{"running", "finished", "stopped", "failed",
                                                        "misconfigured"};

}  // namespace

std::uint64_t Report::total(std::string_view name) const {
  std::uint64_t sum = 0;
  for (const Component& component : components) {
    const auto counter = component.counters.find(name);
    if (counter != component.counters.end()) sum += counter->second;
  }
  return sum;
}

int Report::exit_status() const {
  if (outcome == Outcome::misconfigured) return 2;
  if (outcome == Outcome::failed) return 1;
  const std::uint64_t earlier = outcome == Outcome::finished ? earlier_dead_letters : 0;
  return total("dead_letters") + earlier > 0 ? 3 : 0;
}

std::string Report::to_json() const {
  JsonObject report;
  report.add("outcome", outcome_names.at(std::to_underlying(outcome)));
  if (!error.empty()) report.add("error", log::printable(error));
  for (const char* name : {"read", "indexed", "deleted", "skipped", "replaced", "dead_letters"}) {
    report.add(name, total(name));
  }
  if (earlier_dead_letters > 0) report.add("earlier_dead_letters", earlier_dead_letters);
  if (!dead_letter_file.empty()) {
    report.add("dead_letter_file", log::printable(dead_letter_file.string()));
  }
  if (!remote_dead_letter_files.empty()) {
    JsonObject files;
    for (const auto& [worker, file] : remote_dead_letter_files) {
      files.add(log::printable(worker), log::printable(file.string()));
    }
    report.add("remote_dead_letter_files", files);
  }
  report.add("seconds", elapsed.count());

  JsonObject by_name;
  for (const Component& component : components) {
    JsonObject counters;
    counters.add("tasks", component.tasks);
    for (const auto& [name, value] : component.counters) counters.set(log::printable(name), value);
    by_name.add(log::printable(component.name), counters);
  }
  return report.add("components", by_name).text();
}

void Report::log() const {
  std::string totals = std::format("read {}", total("read"));
  for (const char* name : {"indexed", "deleted", "skipped", "queued"}) {
    if (total(name) > 0) totals += std::format(", {} {}", name, total(name));
  }
  if (total("replaced") > 0) totals += std::format(" ({} replaced unsent)", total("replaced"));
  const std::uint64_t letters = total("dead_letters");
  if (letters > 0) totals += std::format(", dead letters {}", letters);
  if (error.empty() || total("read") > 0) {
    log::info("{} in {:.2f} s: {}",
              error.empty() ? outcome_names.at(std::to_underlying(outcome)) : "ended",
              elapsed.count(), totals);
  }
  if (earlier_dead_letters > 0) {
    log::warn("runs before this one that did not finish made {} dead letters",
              earlier_dead_letters);
  }
  if (!dead_letter_file.empty()) {
    log::warn("the dead letters, with their reasons, are in {}", dead_letter_file.string());
  }
  for (const auto& [worker, file] : remote_dead_letter_files) {
    log::warn("the dead letters of the worker at {} are in its {}", worker, file.string());
  }
  if (!error.empty()) log::error("{}", error);
}

}  // namespace freshet
