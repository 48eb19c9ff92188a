#include <freshet/cli/retry.hpp>

#include <format>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>

#include <freshet/cli/letter_spout.hpp>
#include <freshet/cli/progress.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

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
    if (!letter && ++strays == 10 && !found) break;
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

/// Only the last letter for a document is sent, since a `create` would keep the first.
void supersede_earlier_letters(LetterRound& round, const DocumentFlags& documents) {
  std::unordered_map<std::string, std::size_t> last_lines;
  while (const auto line = round.next()) {
    try {
      const DeadLetter letter = DeadLetter::from_json(line->text);
      const RevivedRecord record{letter, documents.id_field};
      std::string document = std::format("{:?}", record.id.empty() ? letter.key.hex() : record.id);
      if (!documents.routing_field.empty()) {
        document += text_of_field(record.source, documents.routing_field, "--routing-field");
      }
      const std::size_t earlier = std::exchange(last_lines[document], line->number);
      if (earlier != 0) round.supersede(earlier, line->number);
    } catch (const BadRecord&) {
      continue;  // The run gives it its reason.
    }
  }
}

RecordMapper choose_mapper(const DocumentFlags& documents, bool overwrite) {
  EsMapping mapping = documents.mapping();
  if (documents.replaces_whole_documents()) {
    mapping.action = overwrite ? EsAction::index : EsAction::create;
  } else if (!overwrite) {
    throw ConfigError{
        "these letters are updates, deletes or versioned writes, which change documents that "
        "exist: add --overwrite to allow that"};
  }
  return {std::move(mapping), documents.routing_field};
}

void count_superseded(Report& report, LetterRound::Superseded superseded) {
  if (report.components.empty()) return;
  auto& counters = report.components.front().counters;
  counters["read"] += superseded.removed + superseded.kept;
  counters["skipped"] += superseded.removed;
  counters["dead_letters"] += superseded.kept;
}

}  // namespace

Summary retry(const RetryFlags& flags) {
  if (flags.file.empty()) throw ConfigError{"no file is named: give the one with the dead letters"};
  const auto round = std::make_shared<LetterRound>(flags.file);
  const std::optional<Destination> destination = find_destination(*round, flags);
  if (!destination) {
    round->commit();
    return {.report = {.outcome = Report::Outcome::finished}};
  }
  const DocumentFlags& documents = destination->documents;
  const RecordMapper mapper = choose_mapper(documents, flags.overwrite);
  const EsConfig cluster = choose_cluster(flags.connection, *destination);
  if (documents.replaces_whole_documents()) supersede_earlier_letters(*round, documents);

  EsIndexOptions indexing = flags.indexing;
  indexing.reject_existing = true;
  const auto progress = std::make_shared<FileProgress>();
  TopologyBuilder builder;
  add_letter_spout(builder, "retry", round, documents.id_field, progress);
  builder.bolt<EsIndexBolt>("index", cluster, mapper, indexing).from("retry");
  const Topology topology = builder.build("retry");

  log::info("sending the letters to {} at {}", documents.index, cluster.display());
  Summary summary{.retry_command = flags.overwrite
                                       ? "this command again"
                                       : "this command again; --overwrite replaces what exists"};
  Report& report = summary.report;
  {
    ProgressDisplay display{progress};
    report = run(topology, {.state_dir = flags.state_dir,
                            .on_progress = [&](const Report& now) { display.show(now); }});
  }
  count_superseded(report, round->commit());
  if (report.total("dead_letters") > 0) report.dead_letter_file = flags.file;
  if (report.outcome == Report::Outcome::stopped) {
    report.error = "stopped before the last letter: run the same command again for the rest";
  }
  return summary;
}

}  // namespace freshet::cli
