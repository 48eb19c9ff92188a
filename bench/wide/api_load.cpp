// Loads files through the C++ API. An empty CA_FILE or INDEX_FIELD means none.

#include <algorithm>
#include <format>
#include <print>
#include <string>
#include <utility>
#include <vector>

#include <freshet/freshet.hpp>

using namespace freshet;

namespace {

class IndexByField final : public DefaultEsTupleMapper {
 public:
  explicit IndexByField(std::string field)
      : DefaultEsTupleMapper{field.empty() ? "bench" : ""}, field_{std::move(field)} {}

  [[nodiscard]] EsValue index(const Tuple& tuple) const override {
    return std::format("bench-{}", tuple["source"].as_json()[field_].as_text());
  }
  void check(const Schema& /*input*/) const override {}

 private:
  std::string field_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv, argv + argc);
  const auto flags = std::ranges::find(args, "--state-dir");
  if (flags - args.begin() < 5) {
    throw ConfigError{"usage: api_load URL CA_FILE INDEX_FIELD FILE... [--state-dir DIR FLAG...]"};
  }
  EsConfig es{args[1]};
  es.options.http.tls.ca_file = args[2];
  TopologyBuilder builder;
  builder.spout<FileSpout>("input",
                           FileOptions{.paths = {args.begin() + 4, flags}, .id_field = "id"});
  builder.bolt<EsIndexBolt>("index", es, IndexByField{args[3]}).from("input");
  return run(builder.build(), argc, argv);
} catch (const ConfigError& error) {
  std::println(stderr, "{}", error.what());
  return 2;
}
