#include <optional>

#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/commands.hpp>
#include <freshet/cli/pipeline/preview.hpp>
#include <freshet/cli/run_flags.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

class CheckCommand final : public Subcommand {
 public:
  [[nodiscard]] Help help() const override {
    return {.summary = "Try a pipeline's files and connections, writing nothing",
            .footer = R"(Examples:
  freshet check orders.yaml --preview 3
  INDEX=orders-v2 freshet check - < orders.yaml)"};
  }

  void declare(Options& add) override {
    add.count("preview", preview_, 1, 1'000'000,
              "Print that many documents as they would be stored");
    flags_.declare_without_status(add);
  }

  Summary run(const std::filesystem::path& file, const Registry& registry) override {
    const Pipeline pipeline = Pipeline::read(file, registry);
    const SourceContext source = pipeline.source_context();
    std::ignore = assemble(pipeline, {.source = source});
    pipeline.at(pipeline.source, [&] { pipeline.source.step->check(source); });

    const bool uses_cluster = pipeline.names_cluster || pipeline.sink.step->needs().uses_cluster;
    std::optional<EsClient> cluster;
    pipeline.reader.at(pipeline.cluster_line, "elasticsearch", [&] {
      cluster.emplace(pipeline.cluster);
      if (uses_cluster) cluster->connect();
    });
    for (const auto& transform : pipeline.transforms) {
      pipeline.at(transform,
                  [&] { transform.step->check(pipeline.transform_context(), *cluster); });
    }
    pipeline.at(pipeline.sink, [&] { pipeline.sink.step->check(*cluster); });
    if (!source.index.empty() &&
        identify_target(*cluster, source.index).kind == EsTarget::Kind::missing) {
      log::info("there is no index {:?} yet, so the first run will create it", source.index);
    }
    log::info("the pipeline {:?} is valid{}", pipeline.name,
              uses_cluster ? std::format(", and {} answers", pipeline.cluster.display()) : "");
    return preview_ > 0 ? preview(pipeline, preview_) : Summary::quiet();
  }

 private:
  RunFlags flags_;
  std::size_t preview_ = 0;
};

}  // namespace

void add_check_command(Registry& registry) { registry.add<CheckCommand>("check"); }

}  // namespace freshet::cli
