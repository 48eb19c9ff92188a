// Loads customers into an index, then prints each order with its customer added.

#include <exception>
#include <print>

#include <freshet/freshet.hpp>

using namespace freshet;

namespace {

constexpr const char* customers = "example-customers";

class CustomerOfOrder : public ElasticsearchGetRequest {
 public:
  [[nodiscard]] EsValue index(const Tuple& /*order*/) const override { return customers; }
  [[nodiscard]] EsValue id(const Tuple& order) const override {
    return order["source"].as_json().find("customer_id").value_or(JsonView{});
  }
};

class OrderWithCustomer : public EsLookupResultOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"source"}; }
  void to_values(const Tuple& order, const EsLookupResult& customer, EsRows& rows) const override {
    rows.emit({JsonObject{order["source"].as_json()}.set("customer", customer.source)});
  }
};

Topology load_customers(const EsConfig& es, const char* file) {
  TopologyBuilder builder;
  builder.spout<FileSpout>(
      "customers", FileOptions{.paths = {file}, .id_field = "id", .forget_when_finished = true});
  builder.bolt<EsIndexBolt>("index", es, DefaultEsTupleMapper{customers}).from("customers");
  return builder.build("example-customers");
}

Topology enrich_orders(const EsConfig& es, const char* file) {
  TopologyBuilder builder;
  builder.spout<FileSpout>("orders", FileOptions{.paths = {file}, .forget_when_finished = true});
  builder
      .bolt<EsLookupBolt>("customer", es, CustomerOfOrder{}, OrderWithCustomer{},
                          EsLookupOptions{.cache_bytes = 16 << 20})
      .from("orders");
  builder.bolt("print", [](const Tuple& order) { std::println("{}", order["source"].to_string()); })
      .from("customer");
  return builder.build("example-enrichment");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw ConfigError{"usage: enrichment URL CUSTOMERS.ndjson ORDERS.ndjson"};
  const EsConfig es{argv[1]};
  if (const int status = run(load_customers(es, argv[2]), argc, argv); status != 0) return status;
  return run(enrich_orders(es, argv[3]), argc, argv);
} catch (const std::exception& error) {
  log::error("{}", error.what());
  return 1;
}
