// The `run` that a program's `main` calls.

#include <algorithm>
#include <cstdio>
#include <format>
#include <memory>
#include <ranges>
#include <string_view>
#include <vector>

#include <freshet/runtime/run.hpp>
#include <freshet/runtime/status/status_server.hpp>
#include <freshet/topology/log_settings.hpp>

namespace freshet {
namespace {

/// Looks flags up by name, so that those of the program itself need not be known.
class Flags {
 public:
  Flags(int argc, const char* const* argv) {
    for (int at = 1; at < argc && std::string_view{argv[at]} != "--"; ++at) {
      words_.emplace_back(argv[at]);
    }
  }

  [[nodiscard]] bool has(std::string_view flag) const {
    return std::ranges::contains(words_, flag);
  }

  /// Of each `--flag VALUE` or `--flag=VALUE`.
  [[nodiscard]] std::vector<std::string_view> values(std::string_view flag) const {
    std::vector<std::string_view> found;
    for (std::size_t at = 0; at < words_.size(); ++at) {
      const std::string_view word = words_[at];
      if (word.substr(0, word.find('=')) != flag) continue;
      const std::string_view next = at + 1 < words_.size() ? words_[at + 1] : "";
      found.push_back(word == flag ? next : word.substr(flag.size() + 1));
      if (found.back().empty() || found.back().starts_with("--")) {
        throw ConfigError{std::format("{} needs a value after it", flag)};
      }
    }
    return found;
  }

  /// The last of them; empty if the flag is not given.
  [[nodiscard]] std::string_view value(std::string_view flag) const {
    const std::vector<std::string_view> all = values(flag);
    return all.empty() ? "" : all.back();
  }

 private:
  std::vector<std::string_view> words_;
};

void set_up_log(const Flags& flags) {
  log::allow_color();
  if (const auto format = flags.value("--log-format"); !format.empty()) {
    log::set_format(log::parse_format(format));
  }
  if (const auto level = flags.value("--log-level"); !level.empty()) {
    log::set_level(log::parse_level(level));
  }
}

}  // namespace

int run(const Topology& topology, int argc, const char* const* argv, RunOptions options) {
  const Flags flags{argc, argv};
  Report report;
  try {
    set_up_log(flags);
    const bool graphviz = flags.has("--plan=dot");
    const bool plan = graphviz || flags.has("--plan") || flags.has("--plan=text");
    const std::string_view worker = flags.value("--worker");
    set_workers(options.cluster, flags.value("--workers"), plan && worker.empty() ? "0" : worker);
    if (const auto dir = flags.value("--state-dir"); !dir.empty()) options.state_dir = dir;
    if (const auto file = flags.value("--cluster-key-file"); !file.empty()) {
      options.cluster.key_file = file;
    }
    if (plan) {
      const PlanFormat format = graphviz ? PlanFormat::graphviz : PlanFormat::text;
      return std::fputs(describe_plan(topology, options.cluster, format).c_str(), stdout) < 0 ? 1
                                                                                              : 0;
    }
    const StatusOptions status{
        .address = std::string{flags.value("--status")},
        .token_file = flags.value("--status-token-file"),
        .hosts = flags.values("--status-host") | std::ranges::to<std::vector<std::string>>()};
    if (!status.address.empty()) options.status = std::make_shared<StatusServer>(status);
    report = run(topology, options);
  } catch (const ConfigError& error) {
    report = {.outcome = Report::Outcome::misconfigured, .error = error.what()};
  }
  report.log();
  if (flags.has("--json")) std::puts(report.to_json().c_str());
  return report.exit_status();
}

}  // namespace freshet
