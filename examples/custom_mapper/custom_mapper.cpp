// Files each order in the index of its year, and deletes the ones that were cancelled:
//
//     custom_mapper http://localhost:9200 orders examples/custom_mapper/orders.ndjson

#include <format>
#include <print>
#include <string>
#include <utility>

#include <freshet/freshet.hpp>

namespace {

using namespace freshet;

class OrderMapper final : public EsTupleMapper {
 public:
  explicit OrderMapper(std::string prefix) : prefix_{std::move(prefix)} {}

  [[nodiscard]] EsValue source(const Tuple& order) const override { return order["source"]; }
  [[nodiscard]] EsValue id(const Tuple& order) const override { return order["id"]; }

  /// An order without a day makes `BadRecord` be thrown here, and becomes a dead letter.
  [[nodiscard]] EsValue index(const Tuple& order) const override {
    return std::format("{}-{:.4}", prefix_, order["source"].as_json()["day"].as_text());
  }

  [[nodiscard]] EsAction action(const Tuple& order) const override {
    const auto cancelled = order["source"].as_json().find("cancelled");
    return cancelled && cancelled->as_bool() ? EsAction::delete_ : EsAction::index;
  }

 private:
  std::string prefix_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw ConfigError{"usage: custom_mapper URL INDEX_PREFIX FILE"};
  TopologyBuilder builder;
  builder.spout<FileSpout>("orders", FileOptions{.paths = {argv[3]}, .id_field = "number"});
  builder.bolt<EsIndexBolt>("index", EsConfig{argv[1]}, OrderMapper{argv[2]})
      .parallelism(2)
      .from("orders");
  // The name keys the checkpoint, so another prefix starts from the beginning of the file.
  return run(builder.build(std::format("orders to {}", argv[2])), argc, argv);
} catch (const ConfigError& error) {
  std::println(stderr, "{}", error.what());
  return 2;
}
