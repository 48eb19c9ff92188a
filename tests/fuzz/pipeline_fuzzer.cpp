// A pipeline file, with an option of each kind, is read or is refused with its name and line.

#include <freshet/cli/pipeline/settings_reader.hpp>
#include <freshet/topology/errors.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {
namespace {

struct Settings {
  void declare(cli::Options& add) {
    add.text("text", "TEXT", text, "");
    add.text("list", "TEXT", list, "");
    add.text("pairs", "TEXT", list, "").as_pairs(':');
    add.path("path", text, "");
    add.boolean("flag", flag, "");
    add.count("count", count, 1, 100, "");
    add.size("size", size, "");
    add.duration("time", time, "");
    add.json("json", json, "");
    add.block("block", [this](cli::Options& inner) { declare(inner); }, "");
    add.blocks("blocks", [this](cli::Options& inner) { declare(inner); }, "");
  }

  std::string text;
  std::vector<std::string> list;
  bool flag = false;
  std::size_t count = 1;
  std::size_t size = 1;
  std::chrono::milliseconds time{};
  Json json;
};

}  // namespace

void test(std::string_view input) {
  Settings settings;
  cli::Options options;
  settings.declare(options);
  try {
    const auto root = cli::parse_yaml(std::string{input}, "job.yaml");
    cli::SettingsReader{"job.yaml", "/"}.read({.key = "a job", .line = 1, .value = root}, options);
  } catch (const ConfigError& error) {
    require(std::string_view{error.what()}.starts_with("job.yaml:"), "a mistake has its place");
  }
  require(is_trustworthy(settings.json.text()), "a JSON option is JSON");
  require(settings.count >= 1 && settings.count <= 100 && settings.size >= 1 &&
              settings.size <= 1U << 30U && settings.time.count() >= 0 &&
              settings.time <= std::chrono::days{30},
          "numbers keep their ranges");
}

}  // namespace freshet::fuzz
