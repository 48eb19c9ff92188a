#include <format>
#include <utility>

#include <freshet/cli/interruption.hpp>
#include <freshet/cli/pipeline/alias_watch.hpp>
#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/commands.hpp>
#include <freshet/cli/pipeline/job.hpp>
#include <freshet/cli/run_flags.hpp>
#include <freshet/operators/elasticsearch/es_rebuild.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

using Outcome = Report::Outcome;

void require_rebuildable(const PipelineJob& job) {
  const Pipeline& pipeline = *job.pipeline;
  if (!pipeline.source.step->rereadable()) {
    pipeline.reader.fail(pipeline.source.line,
                         "a rebuild reads the source from its start, which this one cannot do: it "
                         "takes files, a feed or SQL, with no schedule");
  }
  if (!job.can_rebuild()) {
    pipeline.reader.fail(pipeline.sink.line,
                         "a rebuild needs a sink of type index whose index is a fixed name");
  }
  std::ignore = assemble(pipeline, {.source = job.source});
}

/// The two runs that fill a new index.
class Filling {
 public:
  Filling(PipelineJob job, const EsRebuild::Invitation& invitation, Summary& total)
      : job_{std::move(job)}, position_{invitation.position}, total_{total} {
    job_.aim_at(invitation.target);
  }

  void load() {
    PipelineJob job = job_;
    job.source.scan = position_.has_value();
    job.source.seed = position_;
    if (job.source.scan) job.forget_checkpoints();
    run(job);
  }

  void catch_up() {
    if (position_) {
      // After a scan the topology is another, which a worker that is still ending the scan would
      // refuse. It has one reader, so the first worker runs it alone.
      if (job_.options.cluster.worker != 0) return;
      job_.options.cluster = {};
    }
    log::info("catching up with what has changed meanwhile");
    job_.source.seed = position_;
    run(job_);
  }

 private:
  void run(const PipelineJob& job) {
    total_.add(job.run());
    const Report& report = total_.report;
    if (report.outcome == Outcome::misconfigured) throw ConfigError{report.error};
    if (report.outcome == Outcome::finished) return;
    throw FatalError{report.error.empty() ? "stopped before it was done" : report.error};
  }

  PipelineJob job_;
  std::optional<std::string> position_;
  Summary& total_;
};

void lead(const PipelineJob& job, const EsRebuildOptions& options, Summary& total) {
  const Pipeline& pipeline = *job.pipeline;
  EsRebuild rebuild{pipeline.cluster, job.source.index, options};
  // Only now, since those who are fed by messages must have the new index to write to first.
  const auto position = pipeline.source.step->position(job.source);
  rebuild.invite(position);
  Filling filling{job, {.target = rebuild.target(), .position = position}, total};
  filling.load();
  rebuild.seal();
  filling.catch_up();
  rebuild.swap();
}

void assist(PipelineJob job, const EsRebuildOptions& options, Summary& total) {
  const EsConfig& cluster = job.pipeline->cluster;
  const auto invitation = EsRebuild::await_invitation(cluster, job.source.index, options);
  const EsAlias alias{cluster, job.source.index, options.stop};
  const AliasWatch abandoned{alias, [&](const EsAlias::View& view) {
                               return view.pending != invitation.target &&
                                      view.live != invitation.target;
                             }};
  job.options.stop = abandoned.token();
  Filling filling{std::move(job), invitation, total};
  filling.load();
  filling.catch_up();
}

class RebuildCommand final : public Subcommand {
 public:
  [[nodiscard]] Help help() const override {
    return {.summary = "Load a new index, and move the alias to it", .footer = R"(Examples:
  freshet rebuild products.yaml
  freshet rebuild products.yaml --tolerance 50%

Searches and a running pipeline go on meanwhile. freshet rollback undoes it.)"};
  }

  void declare(Options& add) override {
    const auto read_tolerance = [this](std::string_view text) {
      if (text.ends_with('%')) text.remove_suffix(1);
      options_.tolerance = static_cast<double>(parse_count(text, 0, 100)) / 100;
    };
    add.parsed("tolerance", "PERCENT", read_tolerance,
               "How many fewer documents than the live index it may have [10%]");
    add.boolean("force", options_.force, "Swap whatever its count and health");
    add.boolean("replace_index", options_.replace_index,
                "If an index has the alias's name, delete it in the swap");
    flags_.declare_with_workers(add);
  }

  Summary run(const std::filesystem::path& file, const Registry& registry) override {
    const Pipeline pipeline = Pipeline::read(file, registry);
    const PipelineJob job{pipeline, flags_.options()};
    require_rebuildable(job);
    const Interruption interruption;
    options_.definition = pipeline.sink.step->index_definition();
    options_.checkpoint_index = pipeline.checkpoint_index;
    options_.stop = interruption.token();

    Summary total;
    try {
      job.options.cluster.worker == 0 ? lead(job, options_, total) : assist(job, options_, total);
    } catch (const std::exception& error) {
      const bool mistake = dynamic_cast<const ConfigError*>(&error) != nullptr;
      total.report.outcome = mistake ? Outcome::misconfigured : Outcome::failed;
      total.report.error = error.what();
    }
    return total;
  }

 private:
  RunFlags flags_;
  EsRebuildOptions options_;
};

class RollbackCommand final : public Subcommand {
 public:
  [[nodiscard]] Help help() const override {
    return {.summary = "Move the alias back to the index before the last rebuild",
            .footer = R"(Examples:
  freshet rollback products.yaml

A running pipeline then brings that index up to date. A second rollback undoes the first.)"};
  }

  void declare(Options& add) override { flags_.declare(add); }

  Summary run(const std::filesystem::path& file, const Registry& registry) override {
    const Pipeline pipeline = Pipeline::read(file, registry);
    const PipelineJob job{pipeline, flags_.options()};
    require_rebuildable(job);
    const Interruption interruption;
    EsRebuild::rollback(
        pipeline.cluster, job.source.index,
        {.checkpoint_index = pipeline.checkpoint_index, .stop = interruption.token()});
    return Summary::quiet();
  }

 private:
  RunFlags flags_;
};

}  // namespace

void add_rebuild_commands(Registry& registry) {
  registry.add<RebuildCommand>("rebuild");
  registry.add<RollbackCommand>("rollback");
}

}  // namespace freshet::cli
