// The whole `freshet` command, with one more type of transform for its pipeline files:
//
//     ES_URL=http://localhost:9200 custom_transform run pipeline.yaml --once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/cli/command.hpp>

namespace {

using namespace freshet;

/// Replaces the values of some fields, so that they never reach the index.
class Redact final : public cli::Transform {
 public:
  void declare(cli::Options& options) override {
    options.text("fields", "FIELD", fields_, "The names or dotted paths to hide").required();
    options.text("with", "TEXT", replacement_, "What takes their place [***]");
  }

  [[nodiscard]] cli::Effects effects() const override {
    return {.writes = fields_, .changes_count = false, .repeatable = true};
  }

  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
      const cli::TransformContext& context) const override {
    return cli::record_bolt(context, [this](JsonView record) -> std::optional<Json> {
      Json result{record};
      for (const std::string& field : fields_) {
        if (result.find(field)) result = cli::with_field(result, field, replacement_);
      }
      return result;
    });
  }

 private:
  std::vector<std::string> fields_;
  std::string replacement_ = "***";
};

}  // namespace

int main(int argc, char** argv) {
  cli::Registry registry = cli::Registry::standard();
  registry.add<Redact>("redact");
  return run_command(argc, argv, registry);
}
