#include <sstream>

#include <zlib.h>

#include <freshet/operators/file/file_spout.hpp>
#include <freshet/topology/topology_builder.hpp>

#include "file_fixture.hpp"

namespace freshet::testing {

Loaded FileFixture::run_spout(const FileOptions& options) {
  Loaded loaded;
  TopologyBuilder builder;
  builder.spout<FileSpout>("files", options).parallelism(tasks);
  builder
      .bolt("collect",
            [&](const Tuple& record) {
              const std::string_view document = record["source"].as_json().text();
              if (on_document) on_document(loaded, document);
              loaded.documents.emplace_back(document);
              if (!record["id"].is_null()) loaded.ids.emplace_back(record["id"].as_text());
              loaded.lines.push_back(record["line"].as_integer());
              loaded.keys.push_back(record.origin().key);
            })
      .from("files");

  const TempDir scratch;
  const Report report = run(builder.build("test"), {.state_dir = folder / "state",
                                                    .dead_letter_file = scratch / "letters",
                                                    .stop = stop.get_token(),
                                                    .handle_signals = false});
  loaded.error = report.error;
  loaded.status = report.exit_status();
  if (std::filesystem::exists(scratch / "letters")) {
    std::istringstream lines{read_file(scratch / "letters")};
    for (std::string line; std::getline(lines, line);) {
      loaded.letters.push_back(DeadLetter::from_json(line));
    }
  }
  return loaded;
}

Loaded FileFixture::load(const std::string& name, std::string_view content, FileOptions options) {
  options.paths = {folder.write(name, content)};
  options.forget_when_finished = true;
  Loaded loaded = run_spout(options);
  // A run that failed leaves a checkpoint, which the next case must not take up.
  std::filesystem::remove_all(folder / "state" / "checkpoints");
  return loaded;
}

std::string gzipped(std::string_view text) {
  const TempDir scratch;
  gzFile file = gzopen((scratch / "text.gz").c_str(), "wb");
  gzwrite(file, text.begin(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return read_file(scratch / "text.gz");
}

}  // namespace freshet::testing
