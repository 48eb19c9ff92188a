#include <algorithm>
#include <deque>
#include <format>

#include <sys/resource.h>

#include <freshet/cli/access.hpp>
#include <freshet/cli/common_options.hpp>
#include <freshet/cli/connectors/feed/feed_source.hpp>
#include <freshet/cli/connectors/feed/river_jobs.hpp>
#include <freshet/cli/pipeline/job_source.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_checkpoints.hpp>
#include <freshet/operators/feed/rivers/definition.hpp>
#include <freshet/operators/feed/rivers/schedule.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::cli {
namespace {

/// Each poll takes some tens of descriptors, and the usual soft limit is 1024.
void allow_all_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Has the fields of a river's records, so that the rest of the pipeline can be checked.
class StandIn final : public Spout {
 public:
  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = record_fields()}; }
  Next next(SpoutEmitter& /*out*/) override {
    throw ConfigError{"rivers keep their own schedules, and only freshet run reads them"};
  }
};

class RiversSource final : public JobSource {
 public:
  void declare(Options& add) override {
    declare_index(add, "definitions", rivers_.definitions,
                  "The index with a document for each river")
        .required();
    add.text("origins", "URL", origins_, "The servers that rivers may read from").required();
    add.text("indices", "PATTERN", rivers_.indices,
             "Where they may write, beside the sink's index");
    const auto declare_credentials = [this](Options& keys) {
      Credentials& credentials = credentials_.emplace_back();
      keys.text("origin", "URL", credentials.origin, "The server that gets them").required();
      declare_access(keys, credentials.access);
    };
    add.blocks("credentials", declare_credentials, "For the origins that need any");
    add.duration("refresh", rivers_.refresh, "Between two looks at the definitions [5s]");
    add.count("concurrency", rivers_.concurrency, 1, 256, "Polls at a time, slow ones aside [8]");
    add.duration("write_timeout", write_timeout_, "--once gives up on a stuck index [1m]");
    declare_feed(add, rivers_.defaults, mirror_);
  }

  void validate() const override { with_origins().validate(); }

  [[nodiscard]] bool gives_ids() const override { return true; }
  [[nodiscard]] bool mirrors() const override { return mirror_; }
  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& /*context*/) const override {
    return std::make_unique<StandIn>();
  }

  /// Judges each definition, and asks no feed.
  void check(const SourceContext& context) const override {
    RiversOptions options = with_origins();
    options.default_index = context.index;
    feed::RiverSchedule schedule{options};
    schedule.update(list(context.cluster), {});
    if (schedule.failing() > 0) throw FatalError{schedule.troubles()};
  }

  [[nodiscard]] Summary run_jobs(const PipelineJob& whole) const override {
    const Pipeline& pipeline = *whole.pipeline;
    RiversOptions options = options_in(pipeline);
    options.once = whole.source.once;
    allow_all_descriptors();
    RiverJobs jobs{whole, write_timeout_};
    TopologyBuilder builder;
    builder
        .spout<RiversSpout>("rivers", pipeline.cluster, options,
                            RiverPoll{std::bind_front(&RiverJobs::poll, &jobs)})
        .worker(pipeline.source.worker.value_or(0));
    RunOptions run_options = whole.options;
    // It only tells a process that another has taken over, and belongs to no index.
    run_options.checkpoints =
        es_checkpoints(pipeline.cluster, {.index = pipeline.checkpoint_index});
    Summary summary{.report = run(builder.build(pipeline.name), run_options),
                    .has_end = options.once};
    jobs.add_to(summary);
    return summary;
  }

  [[nodiscard]] Pipeline job_named(const Pipeline& whole, const std::string& part) const override {
    const feed::Listing listing = list(whole.cluster);
    const auto found = listing.find(part);
    const auto river = found == listing.end()
                           ? std::nullopt
                           : feed::read_river(part, found->second, options_in(whole));
    if (river) return pipeline_of(whole, *river);
    throw ConfigError{
        std::format("the letters are of river {:.60?}, which is paused or gone", part)};
  }

 private:
  struct Credentials {
    std::string origin;
    ConnectionFlags access;
  };

  [[nodiscard]] feed::Listing list(const EsConfig& cluster) const {
    EsClient client{cluster};
    client.connect();
    return feed::list_rivers(client, rivers_.definitions, {});
  }

  [[nodiscard]] RiversOptions with_origins() const {
    RiversOptions options = rivers_;
    for (const std::string& url : origins_) options.origins.push_back({.url = url});
    for (const Credentials& credentials : credentials_) {
      const HttpOrigin origin = Url::parse(credentials.origin).origin;
      const auto allowed = std::ranges::find(
          options.origins, origin, [](const auto& each) { return Url::parse(each.url).origin; });
      if (allowed == options.origins.end()) {
        throw ConfigError{std::format("{} has credentials: add it to origins", origin.display())};
      }
      const Access access = access_of(credentials.access);
      allowed->auth = access.auth;
      allowed->http = access.http;
    }
    return options;
  }

  [[nodiscard]] RiversOptions options_in(const Pipeline& pipeline) const {
    RiversOptions options = with_origins();
    const SinkNeeds needs = pipeline.sink.step->needs();
    pipeline.at(pipeline.sink, [&] {
      if (!needs.index.empty() && needs.exact_fields.empty()) return;
      throw ConfigError{"rivers need a sink of type index, with a plain name as its index"};
    });
    options.default_index = needs.index;
    options.protected_indices.push_back(pipeline.checkpoint_index);
    return options;
  }

  RiversOptions rivers_;
  bool mirror_ = true;
  std::vector<std::string> origins_;
  std::deque<Credentials> credentials_;  // the options point into it
  std::chrono::milliseconds write_timeout_ = std::chrono::minutes{1};
};

}  // namespace

void add_rivers(Registry& registry) { registry.add<RiversSource>("rivers"); }

}  // namespace freshet::cli
