#include <algorithm>
#include <exception>

#include <freshet/cli/connectors/multilang/multilang.hpp>
#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/job.hpp>
#include <freshet/cli/run_flags.hpp>
#include <freshet/storm/host.hpp>
#include <freshet/storm/serve.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

void check_fit(const Pipeline& pipeline) {
  pipeline.at(pipeline.source, [&] {
    if (pipeline.source.type == "storm" && pipeline.source.step == pipeline.bare_source) return;
    throw ConfigError{"storm-bolt needs a plain source of type storm: use freshet run for this"};
  });
  pipeline.at(pipeline.sink, [&] {
    if (pipeline.sink.step->needs().exact_fields.empty()) return;
    throw ConfigError{
        "a tuple that Storm replays looks like a new one, and would count twice: index the "
        "records, or aggregate them under freshet run"};
  });
}

class StormCommand final : public Subcommand {
 public:
  [[nodiscard]] Help help() const override {
    return {.summary = "Serve a pipeline file as a bolt under Apache Storm", .footer = R"(Examples:
  freshet storm-bolt indexer.yaml

Storm starts it, as the command of a ShellBolt. To try the file by hand, use freshet check.)"};
  }

  void declare(Options& add) override {
    flags_.declare(add);
    add.size("max_message_size", max_message_bytes_, "A larger tuple is a dead letter [100MiB]");
  }

  Summary run(const std::filesystem::path& file, const Registry& registry) override {
    if (file == "-") throw ConfigError{"standard input is Storm's: name the pipeline's file"};
    const auto host = std::make_shared<storm::Host>(storm::Host::Role::bolt, max_message_bytes_);
    try {
      return serve(file, registry, host);
    } catch (const std::exception& error) {
      host->report_error(error.what());
      throw;
    }
  }

 private:
  [[nodiscard]] Summary serve(const std::filesystem::path& file, Registry registry,
                              const std::shared_ptr<storm::Host>& host) const {
    add_storm_steps(registry, host);
    const Pipeline pipeline = Pipeline::read(file, registry);
    check_fit(pipeline);
    PipelineJob job{pipeline, flags_.options()};
    job.source.once = false;
    if (pipeline.sink.type == "storm") job.source.needs_ids = false;
    const Topology topology = assemble(pipeline, {.source = job.source});
    job.create_index();

    if (pipeline.sink.type == "index" && job.source.version_field.empty() &&
        !gets_versions(*host)) {
      log::warn(
          "Storm replays single tuples, so an old write can replace a newer one: if documents "
          "change, give the sink a version_field");
    }
    log::info("serving {:?}; any dead letters go to {}", pipeline.name,
              job.options.dead_letter_file.string());
    return {.report = host->run(topology, job.options),
            .retry_advice = "repair the cause, then have Storm send those tuples again",
            .has_end = false};
  }

  static bool gets_versions(const storm::Host& host) {
    return std::ranges::all_of(host.handshake().sources, [](const auto& source) {
      return source.fields.position("source") && source.fields.position("version");
    });
  }

  RunFlags flags_;
  std::size_t max_message_bytes_ = ServeOptions{}.max_message_bytes;
};

}  // namespace

void add_storm_command(Registry& registry) { registry.add<StormCommand>("storm-bolt"); }

}  // namespace freshet::cli
