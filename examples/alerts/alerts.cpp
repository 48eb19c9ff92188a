// Registers two queries, then prints an alert for each order that matches one.

#include <exception>
#include <print>

#include <freshet/freshet.hpp>

using namespace freshet;

namespace {

/// Tells the bolt where a tuple's document is, and which index has the queries.
class AlertMapper : public EsTupleMapper {
 public:
  [[nodiscard]] EsValue source(const Tuple& order) const override { return order["source"]; }
  [[nodiscard]] EsValue index(const Tuple& /*order*/) const override { return "example-alerts"; }
};

void register_queries(const EsConfig& es) {
  EsPercolator alerts{es, "example-alerts"};
  alerts.create(R"({"total": {"type": "double"}, "note": {"type": "text"}})");
  alerts.add("large", R"({"range": {"total": {"gte": 1000}}})");
  alerts.add("urgent", R"({"match": {"note": "urgent"}})");
}

void notify(const Tuple& hit) {
  std::println("{}: order {}", hit["match"].as_json()["id"].as_text(),
               hit["source"].as_json()["id"].text());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw ConfigError{"usage: alerts URL ORDERS.ndjson"};
  const EsConfig es{argv[1]};
  register_queries(es);

  TopologyBuilder builder;
  builder.spout<FileSpout>("orders", FileOptions{.paths = {argv[2]}, .forget_when_finished = true});
  builder.bolt<EsPercolateBolt>("match", es, AlertMapper{}).from("orders");
  builder.bolt("alert", notify).from("match");
  return run(builder.build(), argc, argv);
} catch (const std::exception& error) {
  log::error("{}", error.what());
  return 1;
}
