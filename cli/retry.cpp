#include <freshet/cli/retry.hpp>

#include <format>
#include <memory>
#include <optional>
#include <utility>

#include <freshet/cli/letter_spout.hpp>
#include <freshet/cli/pipeline/letters.hpp>
#include <freshet/cli/progress.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

constexpr int strays_tolerated = 10;

/// Nothing for a line that was torn by a crash or spoilt by an edit.
std::optional<DeadLetter> letter_in(const LetterRound::Line& line) {
  try {
    return DeadLetter::from_json(line.text);
  } catch (const BadRecord& error) {
    log::warn("line {} is no dead letter, and stays as it is: {}", line.number, error.what());
    return std::nullopt;
  }
}

/// The flags, completed by the letters, which must agree. Nothing if the file is blank.
std::optional<Destination> find_destination(LetterRound& round, const RetryFlags& flags) {
  Destination given{.cluster_name = flags.connection.cluster_name, .documents = flags.documents};
  if (flags.connection.names_cluster()) {
    given.urls = Destination::of(flags.connection.config(), {}).urls;
  }
  std::optional<Destination> found;
  int strays = 0;
  while (const auto line = round.next()) {
    const std::optional<DeadLetter> letter = letter_in(*line);
    // Soon enough that a large file of another kind does not flood the log.
    if (!letter && ++strays == strays_tolerated && !found) break;
    if (!letter) continue;
    Destination wanted = given;
    try {
      wanted.complete_from(letter->retry);
    } catch (const BadRecord& error) {
      throw ConfigError{
          std::format(R"(cannot use the "retry" of line {}: {})", line->number, error.what())};
    }
    if (found && wanted != *found) {
      throw ConfigError{std::format(
          "line {} is of another job than the letters before it: give each job a file of its own",
          line->number)};
    }
    found = std::move(wanted);
  }
  if (!found && strays > 0) {
    throw ConfigError{std::format("{} holds no dead letter: to index records, use freshet load",
                                  flags.file.string())};
  }
  return found;
}

/// Anyone may have written the file, so the address in it never gets the user's credentials.
EsConfig choose_cluster(ConnectionFlags connection, const Destination& destination) {
  if (connection.names_cluster()) return connection.config();
  if (destination.urls.empty()) {
    throw ConfigError{"the letters do not say where they were going: add --url"};
  }
  connection.urls = destination.urls;
  connection.cluster_name = destination.cluster_name;
  EsConfig cluster = connection.config();
  if (has_credentials(cluster.options)) {
    throw ConfigError{std::format(
        "the letters name {}, but credentials go only to a server that you name: if that one is "
        "right, repeat it with --url",
        cluster.display())};
  }
  return cluster;
}

/// By the first letter among the first lines. Leaves the round at its start.
bool holds_pipeline_letters(LetterRound& round) {
  std::optional<bool> found;
  for (int seen = 0; const auto line = round.next(); ++seen) {
    if (found || seen >= strays_tolerated) continue;
    try {
      found = is_of_pipeline(DeadLetter::from_json(line->text).retry);
    } catch (const BadRecord&) {
      continue;  // It gets its warning later.
    }
  }
  return found.value_or(false);
}

/// Nothing if the file is blank.
std::optional<Topology> load_topology(const std::shared_ptr<LetterRound>& round,
                                      const RetryFlags& flags,
                                      std::shared_ptr<FileProgress> progress) {
  const std::optional<Destination> destination = find_destination(*round, flags);
  if (!destination) return std::nullopt;
  const DocumentFlags& documents = destination->documents;
  documents.require_index();
  const RecordMapper mapper{documents.retry_mapping(flags.overwrite), documents.routing_field};
  const EsConfig cluster = choose_cluster(flags.connection, *destination);
  const Revive revive = std::bind_back(revive_document, documents.id_field);
  if (documents.replaces_whole_documents()) {
    supersede_earlier_letters(*round, revive, documents.routing_field);
  }

  EsIndexOptions indexing = flags.indexing;
  indexing.reject_existing = true;
  TopologyBuilder builder;
  add_letter_spout(builder, "retry", round, revive, std::move(progress));
  builder.bolt<EsIndexBolt>("index", cluster, mapper, indexing).from("retry");
  log::info("sending the letters to {} at {}", documents.index, cluster.display());
  return builder.build("retry");
}

void count_superseded(Report& report, LetterRound::Superseded superseded) {
  if (report.components.empty()) return;
  auto& counters = report.components.front().counters;
  counters["read"] += superseded.removed + superseded.kept;
  counters["skipped"] += superseded.removed;
  counters["dead_letters"] += superseded.kept;
}

}  // namespace

Summary retry(const RetryFlags& flags, const Registry& registry) {
  if (flags.file.empty()) throw ConfigError{"no file is named: give the one with the dead letters"};
  const auto round = std::make_shared<LetterRound>(flags.file);
  const bool of_pipeline = !flags.through.empty() || holds_pipeline_letters(*round);
  if (of_pipeline && !flags.first_load_flag.empty()) {
    throw ConfigError{std::format(
        "the pipeline says where its letters go: drop {}, and edit its file or give --through FILE",
        flags.first_load_flag)};
  }
  const auto progress = std::make_shared<FileProgress>();
  const std::optional<Topology> topology =
      of_pipeline ? retry_topology(round, flags.through, flags.overwrite, progress, registry)
                  : load_topology(round, flags, progress);
  if (!topology) {
    round->commit();
    return {.report = {.outcome = Report::Outcome::finished}};
  }

  Summary summary = run_with_progress(*topology, flags.run.options(), progress);
  summary.retry_advice = Summary::advise_running(
      flags.overwrite ? "this command again"
                      : "this command again; --overwrite replaces what exists");
  Report& report = summary.report;
  count_superseded(report, round->commit());
  if (report.total("dead_letters") > 0) report.dead_letter_file = flags.file;
  if (report.outcome == Report::Outcome::stopped) {
    report.error = "stopped before the last letter: run the same command again for the rest";
  }
  return summary;
}

}  // namespace freshet::cli
