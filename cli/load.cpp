#include <freshet/cli/load.hpp>

#include <algorithm>
#include <cctype>
#include <format>
#include <memory>
#include <ranges>
#include <utility>

#include <unistd.h>

#include <freshet/cli/file_argument.hpp>
#include <freshet/cli/progress.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/operators/file/file_spout.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::cli {
namespace {

namespace fs = std::filesystem;

void check_paths(const std::vector<fs::path>& paths) {
  if (paths.empty()) throw ConfigError{"no file is named: give one, or - for standard input"};
  std::ranges::for_each(paths, refuse_url);
}

/// Loads with the same name share a checkpoint and a dead-letter file, so it covers all that
/// decides which documents are written where, and nothing about how fast or with whose rights.
std::string job_name(const FileOptions& files, const Destination& destination) {
  std::string job = std::format("{} {} {:?} {} {:?} {} {:?} {:?}", destination.to_json().text(),
                                std::to_underlying(files.format), files.encoding,
                                files.max_record_bytes, files.delimiter.value_or('\0'),
                                files.header_line.value_or(0), files.locale, files.date_format);
  for (const TypedColumn& column : files.types) {
    job += std::format(" {:?}:{}", column.name, std::to_underlying(column.type));
  }
  for (const fs::path& path : files.paths) {
    job +=
        std::format(" {:?}", (path == "-" ? path : fs::absolute(path).lexically_normal()).native());
  }
  const auto fits_file_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  const auto index = destination.documents.index | std::views::filter(fits_file_name) |
                     std::views::take(40) | std::ranges::to<std::string>();
  return std::format("load-{}-{:016x}", index, Value{job}.hash());
}

}  // namespace

Summary load(const LoadFlags& flags) {
  check_paths(flags.files.paths);
  flags.documents.require_index();
  const RecordMapper mapper{flags.documents.mapping(), flags.documents.routing_field};
  const EsConfig cluster = flags.connection.config();
  const Destination destination = Destination::of(cluster, flags.documents);
  const auto client = std::make_shared<EsClient>(cluster);

  FileOptions files = flags.files;
  files.id_field = flags.documents.id_field;
  files.forget_when_finished = true;
  files.target = destination.file_target(client);
  files.progress = std::make_shared<FileProgress>();

  TopologyBuilder builder;
  builder.spout<FileSpout>("input", files);
  builder.bolt<EsIndexBolt>("index", cluster, mapper, flags.indexing).from("input");
  const Topology topology = builder.build(job_name(files, destination));

  RunOptions options = flags.run.options();
  const fs::path letters = options.state_dir / "dead-letters" / (topology.name + ".ndjson");
  options.checkpoints =
      bind_to_target(file_checkpoints(options.state_dir), client, flags.documents.index);
  options.dead_letter_file = letters;
  options.retry = destination.to_json();
  const bool reads_stdin = std::ranges::contains(files.paths, fs::path{"-"});
  // A bar would be drawn over what the user types.
  Summary summary = run_with_progress(topology, options, files.progress,
                                      !reads_stdin || ::isatty(STDIN_FILENO) == 0);
  summary.retry_advice = Summary::advise_running(std::format(
      "freshet retry {}{}{}", shell_word(letters.string()), flags.connection.retry_words(),
      flags.documents.replaces_whole_documents() ? "" : " --overwrite"));
  if (summary.report.outcome == Report::Outcome::stopped) {
    summary.report.error =
        files.progress->open_ended
            ? "stopped before the input ended; what was read is done, but a pipe cannot be resumed"
            : "stopped before the input ended: run the same command again, and it resumes";
  }
  return summary;
}

}  // namespace freshet::cli
