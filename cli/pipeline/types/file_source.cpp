#include <algorithm>
#include <filesystem>
#include <ranges>
#include <span>
#include <utility>

#include <freshet/cli/common_options.hpp>
#include <freshet/cli/pipeline/types/types.hpp>
#include <freshet/operators/file/file_spout.hpp>
#include <freshet/operators/file/follow/sighting.hpp>
#include <freshet/operators/file/id_probe.hpp>
#include <freshet/operators/file/resume/file_group.hpp>

namespace freshet::cli {
namespace {

namespace fs = std::filesystem;

bool is_stream(const fs::path& path) {
  std::error_code unreachable;
  return path == "-" || fs::is_other(path, unreachable);
}

/// Escapes the leading parts that exist as they are spelled, such as the pipeline's own folder.
std::string as_pattern(const fs::path& path) {
  fs::path literal;
  fs::path pattern;
  for (const fs::path& part : path) {
    std::error_code unreachable;
    pattern /= fs::exists(literal /= part, unreachable) ? file::pattern_for(part) : part.native();
  }
  return pattern;
}

/// What `paths` match. One that matches nothing stays, to get its error.
std::vector<fs::path> expand(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    const std::vector<file::Sighting> found = file::files_matching(as_pattern(path));
    if (found.empty()) files.push_back(path);
    files.append_range(found | std::views::transform(&file::Sighting::path));
  }
  return files;
}

class FileSource final : public Source {
 public:
  void declare(Options& add) override {
    add.path("path", files_.paths, "The files to read, in order; - is standard input").required();
    add.text("id_field", "FIELD", files_.id_field, "The name or dotted path of each record's id");
    add.duration("poll_period", files_.poll_period, "Between looks at a followed file [250ms]");
    declare_input(add, files_);
  }

  void validate() const override {
    // The error for a missing file would show the URL, and with it any password.
    if (std::ranges::any_of(files_.paths,
                            [](const auto& path) { return path.native().contains("://"); })) {
      throw ConfigError{"path takes files, not URLs: pipe a download into the path -"};
    }
    const FileSpout refuses_bad_options{files_};
  }

  [[nodiscard]] std::string id_field() const override { return files_.id_field; }
  [[nodiscard]] bool picks_ids() const override { return true; }
  [[nodiscard]] bool rereadable() const override {
    return std::ranges::none_of(files_.paths, is_stream);
  }

  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override {
    return std::make_unique<FileSpout>(options_for(context));
  }

  /// Reads the start of each file, which shows a wrong format, column or id field.
  void check(const SourceContext& context) const override {
    const FileOptions options = options_for(context);
    file::IdProbe probe{options.id_field};
    for (const file::InputFile& input : file::find_inputs(expand(files_.paths))) {
      if (input.is_stream()) continue;
      if (auto block = file::FileGroup{std::span{&input, 1}, options, {}}.read()) {
        probe.pass(std::move(block), false);
      }
    }
    probe.decide();
  }

 private:
  [[nodiscard]] FileOptions options_for(const SourceContext& context) const {
    FileOptions options = files_;
    if (!context.id_field.empty()) options.id_field = context.id_field;
    options.follow = !context.once;
    // Also plain names, so that runs with and without --once share their checkpoint.
    if (std::ranges::none_of(options.paths, is_stream)) {
      for (const fs::path& path : std::exchange(options.paths, {})) {
        options.patterns.push_back(as_pattern(path));
      }
    }
    options.target = context.target;
    options.progress = context.progress;
    return options;
  }

  FileOptions files_;
};

}  // namespace

void add_file_source(Registry& registry) { registry.add<FileSource>("file"); }

}  // namespace freshet::cli
