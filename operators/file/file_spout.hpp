#pragma once

#include <memory>

#include <freshet/operators/file/file_options.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

/// Reads NDJSON, JSON, CSV and TSV, gzipped or not, from files and standard input.
///
/// It emits `source` (a JSON object), `id` (text, or null without `id_field`) and `line`. Every
/// record has a key that a rerun repeats, and one that cannot be read becomes a dead letter.
/// Parallel tasks share out the files. See docs/input-files.md.
///
///     builder.spout<FileSpout>("orders", FileOptions{.paths = {"orders.csv"}, .id_field = "no"});
class FileSpout : public Spout {
 public:
  /// Throws `ConfigError` for options that cannot be right for any file.
  explicit FileSpout(FileOptions options);
  ~FileSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  /// Throws `ConfigError` if any of `paths` is missing, unless they are followed.
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  void ack(Value message_id) override;
  void describe(const Tuple& record, DeadLetter& letter) const override;
  void close() override;

 private:
  struct Run;

  void start();

  FileOptions options_;
  std::unique_ptr<Run> run_;
};

}  // namespace freshet
