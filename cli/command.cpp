#include <freshet/cli/command.hpp>

#include <algorithm>
#include <cstdio>
#include <ranges>
#include <span>
#include <string_view>

#include <freshet/cli/flags.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log_settings.hpp>

namespace freshet {
namespace {

/// Read apart from the other flags, so that a mistake in those is reported as JSON too.
bool wants_json(std::span<const char* const> words) {
  const auto is_flag = [](std::string_view word) { return word != "--"; };
  return std::ranges::contains(words | std::views::take_while(is_flag), std::string_view{"--json"});
}

}  // namespace

int run_command(int argc, const char* const* argv, const cli::Registry& registry) {
  log::allow_color();
  cli::Summary summary;
  try {
    const cli::Job job = cli::read_flags(argc, argv, registry);
    if (!job) return 0;
    summary = job();
  } catch (const ConfigError& error) {
    summary.report = {.outcome = Report::Outcome::misconfigured, .error = error.what()};
  } catch (const std::exception& error) {
    summary.report = {.outcome = Report::Outcome::failed, .error = error.what()};
  }
  summary.log();
  if (wants_json({argv, argv + argc})) std::puts(summary.report.to_json().c_str());
  return summary.exit_status();
}

}  // namespace freshet
