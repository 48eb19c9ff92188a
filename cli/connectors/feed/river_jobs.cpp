#include <freshet/cli/connectors/feed/river_jobs.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/cli/connectors/feed/feed_source.hpp>
#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/fencing.hpp>
#include <freshet/cli/pipeline/letters.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

/// Well within the time that the process as a whole has to stop.
constexpr std::chrono::seconds drain_deadline{10};

class RiverSink final : public Sink {
 public:
  RiverSink(std::shared_ptr<const Sink> sink, std::string index)
      : sink_{std::move(sink)}, index_{std::move(index)} {}

  [[nodiscard]] SinkNeeds needs() const override {
    SinkNeeds needs = sink_->needs();
    needs.index = index_;
    return needs;
  }
  [[nodiscard]] Json index_definition() const override { return sink_->index_definition(); }
  void attach(Flow& flow) const override { sink_->attach(flow); }

 private:
  std::shared_ptr<const Sink> sink_;
  std::string index_;
};

/// Requests `stop` once records have waited for `patience` with none of them acked.
auto stop_when_stuck(std::stop_source& stop, std::chrono::duration<double> patience) {
  return [&stop, patience, acked = std::uint64_t{0},
          since = std::chrono::duration<double>{}](const Report& report) mutable {
    const std::uint64_t now = report.total("acked");
    if (std::exchange(acked, now) != now || report.total("read") == now) since = report.elapsed;
    if (report.elapsed - since > patience) stop.request_stop();
  };
}

}  // namespace

Pipeline pipeline_of(const Pipeline& whole, const River& river) {
  Pipeline pipeline = whole;
  pipeline.name = std::format("{}/{}", whole.name, percent_encode(river.name));
  pipeline.source.step = pipeline.bare_source =
      feed_source(river.feed, whole.bare_source->mirrors());
  pipeline.sink.step = std::make_shared<RiverSink>(whole.sink.step, river.index);
  return pipeline;
}

std::string RiverJobs::poll(const River& river, const std::stop_token& stop) {
  const Pipeline pipeline = pipeline_of(*whole_.pipeline, river);
  std::stop_source stopping;
  const std::stop_callback on_stop{stop, [&] { stopping.request_stop(); }};
  PipelineJob job{pipeline,
                  {.state_dir = whole_.options.state_dir,
                   .stop = stopping.get_token(),
                   .handle_signals = false,
                   .drain_deadline = drain_deadline}};
  job.options.retry = Json{JsonObject{job.options.retry}.add("part", river.name)};
  if (whole_.source.once) job.options.on_progress = stop_when_stuck(stopping, write_timeout_);

  const std::shared_ptr<EsFence> fence = fence_for(job, river.index);
  const Topology topology = assemble(pipeline, {.source = job.source, .fence = fence});
  if (const Json definition = pipeline.sink.step->index_definition(); definition.text() != "{}") {
    EsIndexCreator{pipeline.cluster}.create(river.index, definition);
  }
  const Summary summary{.report = run(topology, job.options),
                        .retry_advice = retry_advice(pipeline, job.options.dead_letter_file)};
  const Report& report = summary.report;
  if (fence && report.outcome != Report::Outcome::failed) fence->release();
  count(summary);
  if (report.total("acked") > 0) {
    log::info("river {:?}: indexed {}, deleted {}", river.name, report.total("indexed"),
              report.total("deleted"));
  }
  if (report.total("dead_letters") > 0) {
    log::warn("river {:?}: {} dead letters are in {}", river.name, report.total("dead_letters"),
              report.dead_letter_file.string());
  }
  return report.outcome == Report::Outcome::stopped ? "it was stopped before its end"
                                                    : pipeline.reader.reword(report.error);
}

void RiverJobs::count(const Summary& poll) {
  const std::scoped_lock lock{mutex_};
  const std::uint64_t earlier = totals_.report.earlier_dead_letters;
  totals_.add(poll);
  totals_.report.earlier_dead_letters = earlier;
  if (poll.report.outcome == Report::Outcome::finished) {
    totals_.report.earlier_dead_letters += poll.report.earlier_dead_letters;
  }
  if (poll.report.dead_letter_file.empty()) return;
  totals_.report.dead_letter_file = poll.report.dead_letter_file;
  totals_.retry_advice = poll.retry_advice;
}

void RiverJobs::add_to(Summary& summary) const {
  const std::scoped_lock lock{mutex_};
  summary.report.components.append_range(totals_.report.components);
  summary.report.earlier_dead_letters = totals_.report.earlier_dead_letters;
  summary.report.dead_letter_file = totals_.report.dead_letter_file;
  summary.retry_advice = totals_.retry_advice;
}

}  // namespace freshet::cli
