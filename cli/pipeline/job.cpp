#include <freshet/cli/pipeline/job.hpp>

#include <format>
#include <utility>

#include <freshet/cli/indexing.hpp>
#include <freshet/cli/interruption.hpp>
#include <freshet/cli/pipeline/alias_watch.hpp>
#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/fencing.hpp>
#include <freshet/cli/pipeline/job_source.hpp>
#include <freshet/cli/pipeline/letters.hpp>
#include <freshet/cli/progress.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::cli {
namespace {

class NoCheckpoints final : public CheckpointStore {
 public:
  std::optional<Json> load(const std::string& /*key*/) override { return std::nullopt; }
  void save(const std::string& /*key*/, JsonView /*state*/) override {}
  void erase(const std::string& /*key*/) override {}
};

/// Holds once another index is live, or one that was being loaded has been given up.
AliasWatch::Test moved_from(EsGeneration live, bool writes_to_pending) {
  return [live = std::move(live), writes_to_pending,
          pending = std::optional<EsGeneration>{}](const EsAlias::View& view) mutable {
    const bool abandoned = pending && view.pending != pending;
    if (writes_to_pending) pending = view.pending;
    return abandoned || (view.live && view.live != live);
  };
}

/// Holds once the index that `live` stands for has been deleted, even if its name is in use again.
AliasWatch::Test deleted(const EsConfig& cluster, const std::string& name,
                         const EsGeneration& live) {
  if (live.write_to != name) return [](const EsAlias::View& view) { return !view.live; };
  const auto client = std::make_shared<EsClient>(cluster);
  const auto identify = [client, name](EsTarget& first) {
    const EsTarget now = identify_target(*client, name);
    if (first.kind == EsTarget::Kind::missing) first = now;
    return now;
  };
  EsTarget first{.kind = EsTarget::Kind::missing};
  try {
    identify(first);
  } catch (const Unavailable& error) {
    log::debug("the watch will try again: {}", error.what());
  }
  return [identify, first](const EsAlias::View&) mutable {
    if (first.kind == EsTarget::Kind::name) return false;
    const EsTarget now = identify(first);
    return first.kind == EsTarget::Kind::index && !now.continues(first.uuid);
  };
}

}  // namespace

PipelineJob::PipelineJob(const Pipeline& definition, RunOptions run_options)
    : pipeline{&definition}, options{std::move(run_options)}, source{definition.source_context()} {
  const SinkNeeds needs = definition.sink.step->needs();
  const Destination destination = Destination::of(definition.cluster, {.index = needs.index});
  const std::string job = std::format("run-{} {}", definition.name, destination.to_json().text());
  options.dead_letter_file =
      options.state_dir / "dead-letters" / (state_file_name(job) + ".ndjson");
  options.retry = retry_note(definition);
  if (!needs.uses_cluster && !definition.names_cluster) return;

  definition.reader.at(definition.cluster_line, "elasticsearch", [&] {
    options.checkpoints = source.store =
        es_checkpoints(definition.cluster, {.index = definition.checkpoint_index});
    // A transactional stream knows by itself what it has counted, and into which index.
    if (!needs.index.empty() && !source.exact) bind_checkpoints(needs.index);
  });
}

bool PipelineJob::can_rebuild() const {
  return pipeline->source.step->rereadable() && !source.index.empty() && !source.exact;
}

void PipelineJob::aim_at(const EsGeneration& generation) {
  identity_ = generation.identity;
  source.index = generation.write_to;
  if (keeps_checkpoints_) bind_checkpoints(identity_);
}

void PipelineJob::forget_checkpoints() {
  keeps_checkpoints_ = false;
  options.checkpoints = std::make_shared<NoCheckpoints>();
  source.target = {};
}

Summary PipelineJob::run() const {
  if (const auto* const jobs = dynamic_cast<const JobSource*>(pipeline->source.step.get())) {
    return jobs->run_jobs(*this);
  }
  if (source.index.empty() || !identity_.empty()) return run_topology();
  std::ignore = assemble(*pipeline, {.source = source});  // A mistake must leave no index behind.
  if (can_rebuild()) return follow_alias();
  create_index();
  return run_topology();
}

void PipelineJob::create_index() const {
  const Json definition = pipeline->sink.step->index_definition();
  if (source.index.empty() || definition.text() == "{}") return;
  EsIndexCreator{pipeline->cluster}.create(source.index, definition);
}

void PipelineJob::bind_checkpoints(const std::string& index) {
  const auto client = std::make_shared<EsClient>(pipeline->cluster);
  options.checkpoints = bind_to_target(source.store, client, index);
  source.target = Destination::of(pipeline->cluster, {.index = index}).file_target(client);
  source.target.keeps_first_write = [client, index,
                                     by_action = pipeline->sink.step->needs().keeps_first_write] {
    return by_action || identify_target(*client, index).is_data_stream;
  };
}

Summary PipelineJob::follow_alias() const {
  const Interruption interruption;
  const EsAlias alias{pipeline->cluster, source.index, interruption.token()};
  Summary total;
  while (true) {
    const EsGeneration live = alias.ensure(pipeline->sink.step->index_definition());
    AliasWatch watch{alias, [moved = moved_from(live, pipeline->source.step->names_indices()),
                             gone = deleted(pipeline->cluster, source.index, live)](
                                const EsAlias::View& view) { return moved(view) || gone(view); }};
    std::stop_source stop;
    const auto request_stop = [&] { stop.request_stop(); };
    const std::stop_callback on_move{watch.token(), request_stop};
    const std::stop_callback on_signal{interruption.token(), request_stop};
    const std::stop_callback on_request{options.stop, request_stop};

    PipelineJob job = *this;
    job.aim_at(live);
    job.options.stop = stop.get_token();
    // Before a swap is noticed, the new index is no longer pending, and not yet written to.
    job.source.pending_index = [&alias, live, stop] {
      const EsAlias::View view = alias.look(stop.get_token());
      if (view.live && view.live != live) {
        throw Unavailable{"the alias has moved to another index"};
      }
      return view.pending.value_or(EsGeneration{}).write_to;
    };
    total.add(job.run_topology());
    if (interruption.happened() || options.stop.stop_requested() || !watch.finish()) return total;
    log::info("the indices behind {:?} have changed; going on with the live one", source.index);
  }
}

Summary PipelineJob::run_topology() const {
  const std::shared_ptr<EsFence> fence =
      keeps_checkpoints_ ? fence_for(*this, identity_.empty() ? source.index : identity_) : nullptr;
  Topology topology = assemble(*pipeline, {.source = source, .fence = fence});
  for (Topology::Component& component : topology.components) {
    if (identity_.empty() || component.target.empty()) continue;
    component.target = std::format("{} {}", pipeline->cluster.display(), identity_);
  }
  Summary summary = run_with_progress(topology, options, source.progress);
  if (fence && summary.report.outcome != Report::Outcome::failed) fence->release();
  summary.retry_advice = retry_advice(*pipeline, options.dead_letter_file);
  summary.has_end = source.once;
  summary.report.error = pipeline->reader.reword(summary.report.error);
  return summary;
}

}  // namespace freshet::cli
