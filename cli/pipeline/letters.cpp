#include <freshet/cli/pipeline/letters.hpp>

#include <format>
#include <utility>

#include <freshet/cli/connection.hpp>
#include <freshet/cli/pipeline/assembly.hpp>
#include <freshet/cli/pipeline/job_source.hpp>
#include <freshet/cli/summary.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view job_kind = "run";

/// A record counts once only by its place in the source, which a dead letter no longer has.
constexpr std::string_view exact_advice =
    "add the repaired records to the pipeline's input, where each is counted once, and delete "
    "their letters";

constexpr std::string_view reassembly_advice =
    "correct the rows or the pipeline, after which the next sweep or freshet verify --repair "
    "writes "
    "their documents, and delete the letters";

bool is_exact(const Pipeline& pipeline) {
  return !pipeline.sink.step->needs().exact_fields.empty();
}

[[noreturn]] void refuse_exact_retry() {
  throw ConfigError{
      std::format("an aggregate cannot take dead letters and stay exact: {}", exact_advice)};
}

std::string text_in(JsonView note, std::string_view name) {
  const JsonView value = note.find(name).value_or(JsonView{});
  return value.type() == JsonView::Type::string ? value.as_text() : "";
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
    if (common && text_in(note, "part") != text_in(*common, "part")) {
      throw ConfigError{std::format(
          "line {} goes to another index than the letters before it: split the file there",
          line->number)};
    }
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

}  // namespace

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
  if (pipeline.source.step->reassembles()) return std::string{reassembly_advice};
  std::string command = "freshet retry " + shell_word(letters.string());
  if (pipeline.file.empty() || pipeline.fingerprint.empty()) {
    command += " --through " + shell_word(pipeline.file.empty() ? "-" : pipeline.file.string());
  }
  return Summary::advise_running(command + " with the same variables");
}

bool is_of_pipeline(JsonView retry) { return text_in(retry, "job") == job_kind; }

Topology retry_topology(const std::shared_ptr<LetterRound>& round, const fs::path& file,
                        bool overwrite, std::shared_ptr<FileProgress> progress,
                        const Registry& registry) {
  const Json note = common_note(*round, file.empty());
  Pipeline pipeline =
      file.empty() ? pipeline_named_in(note, registry) : Pipeline::read(file, registry);
  if (const auto* const jobs = dynamic_cast<const JobSource*>(pipeline.bare_source.get())) {
    pipeline = jobs->job_named(pipeline, text_in(note, "part"));
  }
  if (is_exact(pipeline)) refuse_exact_retry();
  if (pipeline.source.step->reassembles()) {
    throw ConfigError{
        std::format("the letters may be older than their rows: {}", reassembly_advice)};
  }
  SourceContext source = pipeline.source_context();
  source.progress = std::move(progress);
  Topology topology =
      assemble(pipeline, {.source = source, .letters = round, .overwrite = overwrite});
  log::info("sending the letters through {:?} to {} at {}", pipeline.name,
            pipeline.sink.step->needs().index, pipeline.cluster.display());
  return topology;
}

}  // namespace freshet::cli
