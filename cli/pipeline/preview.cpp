#include <freshet/cli/pipeline/preview.hpp>

#include <cstdlib>
#include <print>
#include <system_error>
#include <utility>

#include <freshet/cli/pipeline/job.hpp>
#include <freshet/topology/function_operators.hpp>

namespace freshet::cli {
namespace {

namespace fs = std::filesystem;

class PrintingSink final : public Sink {
 public:
  PrintingSink(const SinkNeeds& real, std::size_t count, std::stop_source enough)
      : needs_{
            .id_field = real.id_field, .version_field = real.version_field, .uses_cluster = false},
        count_{count},
        enough_{std::move(enough)} {}

  [[nodiscard]] SinkNeeds needs() const override { return needs_; }

  void attach(Flow& flow) const override {
    auto print = [left = count_, enough = enough_, reader = RecordReader{}](
                     const Tuple& input, Emitter& /*out*/) mutable {
      const Record record = reader.read(input);
      if (left == 0 || record.is_delete()) return;
      std::println("{}", record.source.as_json().text());
      if (--left == 0) enough.request_stop();
    };
    flow.add_bolt(
        [print] { return std::make_unique<FunctionBolt<decltype(print)>>(Fields{}, print); });
  }

 private:
  SinkNeeds needs_;
  std::size_t count_;
  std::stop_source enough_;
};

class ScratchFolder {
 public:
  ScratchFolder() {
    if (::mkdtemp(path_.data()) != nullptr) return;
    throw std::system_error{errno, std::generic_category(), "cannot create " + path_};
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = fs::temp_directory_path() / "freshet-preview-XXXXXX";
};

}  // namespace

Summary preview(Pipeline pipeline, std::size_t count) {
  if (!pipeline.bare_source->rereadable()) {
    pipeline.reader.fail(pipeline.source.line,
                         "a preview would take records away from this source: it needs files, a "
                         "feed or SQL");
  }
  const std::stop_source enough;
  pipeline.source.step = pipeline.bare_source;
  pipeline.sink.step = std::make_shared<PrintingSink>(pipeline.sink.step->needs(), count, enough);
  pipeline.parallelism = 1;

  const ScratchFolder state;
  PipelineJob job{pipeline, {.state_dir = state.path(), .stop = enough.get_token()}};
  job.source.scan = true;
  job.forget_checkpoints();
  Summary summary = job.run();
  summary.has_end = false;
  summary.retry_advice = "a preview keeps no dead letters";
  // Now, while the letters are still there to be quoted.
  summary.log();
  summary.report.dead_letter_file.clear();
  summary.moved_records = false;
  return summary;
}

}  // namespace freshet::cli
