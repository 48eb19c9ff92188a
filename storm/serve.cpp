#include <freshet/storm/serve.hpp>

#include <chrono>
#include <exception>
#include <format>

#include <freshet/storm/served_bolt.hpp>
#include <freshet/storm/served_spout.hpp>

namespace freshet {
namespace {

using storm::Host;

int serve(Host::Role role, const ServeOptions& options,
          const std::function<void(TopologyBuilder&, const std::shared_ptr<Host>&)>& add) {
  Report report;
  std::shared_ptr<Host> host;
  try {
    host = std::make_shared<Host>(role, options.max_message_bytes);
    TopologyBuilder builder;
    add(builder, host);
    const TaskInfo task = host->task({});
    RunOptions run = options.run;
    // Storm has its own timeout for what a spout has emitted.
    if (role == Host::Role::spout) run.message_timeout = std::chrono::days{365};
    report = host->run(
        builder.build(std::format("{}-{}-{}", task.topology, task.component, task.index)), run);
  } catch (const std::exception& error) {
    const bool misconfigured = dynamic_cast<const ConfigError*>(&error) != nullptr;
    report = {.outcome = misconfigured ? Report::Outcome::misconfigured : Report::Outcome::failed,
              .error = error.what()};
    if (host) host->report_error(report.error);
  }
  if (role == Host::Role::spout && report.outcome == Report::Outcome::finished) {
    report.log();
    storm::idle_until_the_host_goes(*host);
  } else {
    host.reset();
    report.log();
  }
  return report.exit_status();
}

}  // namespace

int serve_under_storm(std::function<std::unique_ptr<Bolt>()> make, const ServeOptions& options) {
  return serve(Host::Role::bolt, options, [&](TopologyBuilder& builder, const auto& host) {
    storm::add_served_bolt(builder, host, std::move(make), options.content_ids);
  });
}

int serve_under_storm(const std::function<std::unique_ptr<Spout>()>& make,
                      const ServeOptions& options) {
  return serve(Host::Role::spout, options, [&](TopologyBuilder& builder, const auto& host) {
    storm::add_served_spout(builder, host, make);
  });
}

}  // namespace freshet
