#include <freshet/cli/pipeline/commands.hpp>

#include <cstdio>
#include <format>
#include <utility>

#include <freshet/cli/connection.hpp>
#include <freshet/cli/indexing.hpp>
#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/progress.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view job_kind = "run";

/// A record counts once only by its place in the source, which a dead letter no longer has.
constexpr std::string_view exact_advice =
    "add the repaired records to the pipeline's input, where each is counted once, and delete "
    "their letters";

bool is_exact(const Pipeline& pipeline) {
  return !pipeline.sink.step->needs().exact_fields.empty();
}

/// Names the file, but holds nothing of its content.
Json retry_note(const Pipeline& pipeline) {
  JsonObject note;
  note.add("job", job_kind);
  if (is_exact(pipeline)) note.add("exact", true);
  if (!pipeline.file.empty() && is_utf8(pipeline.file.native())) {
    note.add("file", pipeline.file.native());
  }
  if (!pipeline.fingerprint.empty()) note.add("fingerprint", pipeline.fingerprint);
  return Json{note};
}

std::string retry_advice(const Pipeline& pipeline, const fs::path& letters) {
  if (is_exact(pipeline)) return std::string{exact_advice};
  std::string command = "freshet retry " + shell_word(letters.string());
  if (pipeline.file.empty() || pipeline.fingerprint.empty()) {
    command += " --through " + shell_word(pipeline.file.empty() ? "-" : pipeline.file.string());
  }
  return Summary::advise_running(command + " with the same variables");
}

[[noreturn]] void refuse_exact_retry() {
  throw ConfigError{
      std::format("an aggregate cannot take dead letters and stay exact: {}", exact_advice)};
}

/// The `retry` that all letters share. Throws `ConfigError` if they differ.
Json common_note(LetterRound& round, bool must_agree) {
  std::optional<Json> common;
  while (const auto line = round.next()) {
    Json note;
    try {
      note = DeadLetter::from_json(line->text).retry;
    } catch (const BadRecord&) {
      continue;  // It stays as it is.
    }
    if (note.find("exact")) refuse_exact_retry();
    if (must_agree && common && note.text() != common->text()) {
      throw ConfigError{std::format(
          "line {} is of another pipeline, or other variables, than the letters before it: name "
          "the pipeline for all of them with --through FILE",
          line->number)};
    }
    common = std::move(note);
  }
  return common.value_or(Json{});
}

std::string text_in(JsonView note, std::string_view name) {
  const JsonView value = note.find(name).value_or(JsonView{});
  return value.type() == JsonView::Type::string ? value.as_text() : "";
}

/// Anyone may have written the letters. So the file that they name gets no credentials, and no
/// variable whose value their author did not know.
Pipeline pipeline_named_in(JsonView note, const Registry& registry) {
  const fs::path file = text_in(note, "file");
  std::error_code unreachable;
  if (!file.is_absolute() || !fs::is_regular_file(file, unreachable)) {
    throw ConfigError{"the letters' pipeline is not a file here: name it with --through FILE"};
  }
  Pipeline pipeline = Pipeline::read(file, registry);
  if (!pipeline.fingerprint.empty() && pipeline.fingerprint == text_in(note, "fingerprint")) {
    return pipeline;
  }
  throw ConfigError{
      std::format("the letters name a pipeline that {}: if it is the right one, add --through {}",
                  pipeline.fingerprint.empty() ? "uses credentials"
                                               : "now has another target or other variables",
                  shell_word(file.string()))};
}

Summary finished_quietly() {
  return {.report = {.outcome = Report::Outcome::finished}, .moved_records = false};
}

}  // namespace

Summary run_pipeline(const RunFlags& flags, const Registry& registry) {
  RunOptions options{.state_dir = flags.state_dir.empty() ? default_state_dir() : flags.state_dir};
  set_workers(options.cluster, flags.workers,
              flags.plan && flags.worker.empty() ? "0" : flags.worker);
  options.cluster.key_file = flags.cluster_key_file;

  const Pipeline pipeline = Pipeline::read(flags.file, registry);
  const std::string index = pipeline.sink.step->needs().index;
  const Destination destination = Destination::of(pipeline.cluster, {.index = index});
  SourceContext source{.once = flags.once,
                       .id_field = source_id_field(pipeline),
                       .progress = std::make_shared<FileProgress>()};
  pipeline.reader.at(pipeline.cluster_line, "elasticsearch", [&] {
    options.checkpoints = es_checkpoints(pipeline.cluster, {.index = pipeline.checkpoint_index});
    // A transactional stream knows by itself what it has counted, and into which index.
    if (index.empty() || is_exact(pipeline)) return;
    const auto client = std::make_shared<EsClient>(pipeline.cluster);
    options.checkpoints = bind_to_target(options.checkpoints, client, index);
    source.target = destination.file_target(client);
  });

  const Topology topology = assemble(pipeline, {.source = source});
  if (flags.plan) {
    std::ignore = std::fputs(describe_plan(topology, options.cluster, *flags.plan).c_str(), stdout);
    return finished_quietly();
  }
  const std::string job = std::format("run-{} {}", pipeline.name, destination.to_json().text());
  options.dead_letter_file =
      options.state_dir / "dead-letters" / (state_file_name(job) + ".ndjson");
  options.retry = retry_note(pipeline);

  Summary summary = run_with_progress(topology, options, source.progress);
  summary.retry_advice = retry_advice(pipeline, options.dead_letter_file);
  summary.has_end = flags.once;
  summary.report.error = pipeline.reader.reword(summary.report.error);
  if (flags.once && summary.report.outcome == Report::Outcome::stopped) {
    summary.report.error =
        "stopped before it caught up: run the same command again, and it resumes";
  }
  return summary;
}

Summary check_pipeline(const fs::path& file, const Registry& registry) {
  const Pipeline pipeline = Pipeline::read(file, registry);
  const SourceContext source{.id_field = source_id_field(pipeline)};
  std::ignore = assemble(pipeline, {.source = source});
  pipeline.at(pipeline.source, [&] { pipeline.source.step->check(source); });

  std::optional<EsClient> cluster;
  pipeline.reader.at(pipeline.cluster_line, "elasticsearch",
                     [&] { cluster.emplace(pipeline.cluster).connect(); });
  for (const auto& transform : pipeline.transforms) {
    pipeline.at(transform, [&] { transform.step->check(*cluster); });
  }
  pipeline.at(pipeline.sink, [&] { pipeline.sink.step->check(*cluster); });
  const std::string index = pipeline.sink.step->needs().index;
  if (!index.empty() && identify_target(*cluster, index).kind == EsTarget::Kind::missing) {
    log::info("there is no index {:?} yet, so the first write will create it", index);
  }
  log::info("the pipeline {:?} is valid, and {} answers", pipeline.name,
            pipeline.cluster.display());
  return finished_quietly();
}

bool is_of_pipeline(JsonView retry) { return text_in(retry, "job") == job_kind; }

Topology retry_topology(const std::shared_ptr<LetterRound>& round, const fs::path& file,
                        bool overwrite, std::shared_ptr<FileProgress> progress,
                        const Registry& registry) {
  const Json note = common_note(*round, file.empty());
  const Pipeline pipeline =
      file.empty() ? pipeline_named_in(note, registry) : Pipeline::read(file, registry);
  if (is_exact(pipeline)) refuse_exact_retry();
  Topology topology = assemble(
      pipeline,
      {.source = {.progress = std::move(progress)}, .letters = round, .overwrite = overwrite});
  log::info("sending the letters through {:?} to {} at {}", pipeline.name,
            pipeline.sink.step->needs().index, pipeline.cluster.display());
  return topology;
}

}  // namespace freshet::cli
