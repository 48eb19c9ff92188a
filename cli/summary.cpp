#include <freshet/cli/summary.hpp>

#include <algorithm>
#include <filesystem>
#include <format>
#include <fstream>
#include <utility>

#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

constexpr int reasons_shown = 2;

/// From the byte `start` on or, if nothing follows that, from the beginning.
void log_first_reasons(const std::filesystem::path& path, std::uintmax_t start) {
  std::ifstream file{path, std::ios::binary};
  if (file.seekg(static_cast<std::streamoff>(start)).peek() == EOF) file.seekg(0);
  std::string line;
  for (int shown = 0; shown < reasons_shown && std::getline(file, line);) {
    try {
      const DeadLetter letter = DeadLetter::from_json(line);
      log::warn("  {}: {:.300}", letter.place.empty() ? letter.source : letter.place,
                letter.reason);
      ++shown;
    } catch (const std::runtime_error&) {
      continue;  // torn by a crash, or of a later release
    }
  }
}

}  // namespace

std::string Summary::advise_running(std::string_view command) {
  return std::format(R"(repair the cause or each letter's "original", then run {})", command);
}

void Summary::add(Summary later) {
  if (report.components.empty()) {
    *this = std::move(later);
    return;
  }
  for (const Report::Component& next : later.report.components) {
    const auto own = std::ranges::find(report.components, next.name, &Report::Component::name);
    if (own == report.components.end()) continue;
    for (const auto& [name, value] : next.counters) own->counters[name] += value;
  }
  report.outcome = later.report.outcome;
  report.error = std::move(later.report.error);
  report.elapsed += later.report.elapsed;
  if (report.dead_letter_file.empty()) report.dead_letter_file = later.report.dead_letter_file;
  report.remote_dead_letter_files.merge(later.report.remote_dead_letter_files);
}

void Summary::log() const {
  if (!moved_records) return;
  // The file is named below, beside the reasons that it holds.
  Report totals = report;
  totals.dead_letter_file.clear();
  totals.log();
  if (report.dead_letter_file.empty()) return;
  log::warn("the dead letters are in {}, and begin:", report.dead_letter_file.string());
  log_first_reasons(report.dead_letter_file, first_new_letter);
  log::info("{}", retry_advice);
}

int Summary::exit_status() const {
  return has_end && report.outcome == Report::Outcome::stopped ? 1 : report.exit_status();
}

}  // namespace freshet::cli
