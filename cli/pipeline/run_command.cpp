#include <cstdio>
#include <optional>

#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/commands.hpp>
#include <freshet/cli/pipeline/job.hpp>
#include <freshet/cli/run_flags.hpp>

namespace freshet::cli {
namespace {

class RunCommand final : public Subcommand {
 public:
  [[nodiscard]] Help help() const override {
    return {.summary = "Run a pipeline file", .footer = R"(Examples:
  freshet run orders.yaml --once
  freshet run orders.yaml --workers host-a:7400,host-b:7400 --worker 0

Checkpoints are in the cluster, so a new process resumes, and takes over from an old one.)"};
  }

  void declare(Options& add) override {
    add.boolean("once", once_, "Catch up with the source, then end");
    add.boolean("force", force_, "Let the sweeps of a SQL source delete any number of documents");
    flags_.declare_with_workers(add);
    const auto read_plan = [this](const std::string& format) {
      if (format != "text" && format != "dot") throw ConfigError{"it takes text or dot"};
      plan_ = format == "dot" ? PlanFormat::graphviz : PlanFormat::text;
    };
    add.parsed("plan", {}, read_plan, "Print where tasks would run; --plan=dot is for Graphviz")
        .implied = "text";
  }

  Summary run(const std::filesystem::path& file, const Registry& registry) override {
    if (plan_ && flags_.worker.empty()) flags_.worker = "0";
    if (plan_) flags_.status = {};
    const RunOptions options = flags_.options();
    const Pipeline pipeline = Pipeline::read(file, registry);
    PipelineJob job{pipeline, options};
    job.source.once = once_;
    job.source.force = force_;
    if (plan_) {
      const Topology topology = assemble(pipeline, {.source = job.source});
      std::ignore = std::fputs(describe_plan(topology, options.cluster, *plan_).c_str(), stdout);
      return Summary::quiet();
    }
    Summary summary = job.run();
    if (once_ && summary.report.outcome == Report::Outcome::stopped) {
      summary.report.error =
          "stopped before it caught up: run the same command again, and it resumes";
    }
    return summary;
  }

 private:
  RunFlags flags_;
  bool once_ = false;
  bool force_ = false;
  std::optional<PlanFormat> plan_;
};

}  // namespace

void add_run_command(Registry& registry) { registry.add<RunCommand>("run"); }

}  // namespace freshet::cli
