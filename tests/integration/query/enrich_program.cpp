// Adds matches and a looked-up document to each record of a file, for a test that kills it.
// Its arguments are URL FILE QUERIES CUSTOMERS INDEX TASKS, then the runtime's flags.

#include <string>
#include <vector>

#include <freshet/freshet.hpp>

using namespace freshet;

namespace {

class AddAlerts : public EsPercolateOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"source", "customer"}; }
  void to_values(const Tuple& input, const EsPercolateResult& result, EsRows& rows) const override {
    const JsonView record = input["source"].as_json();
    JsonArray ids;
    for (const EsMatch& match : result.matches) ids.add(match.id);
    rows.emit({JsonObject{record}.set("alerts", ids), record["customer"]});
  }
};

class AddCustomer : public EsLookupResultOutput {
 public:
  [[nodiscard]] Fields fields() const override { return {"source"}; }
  void to_values(const Tuple& input, const EsLookupResult& result, EsRows& rows) const override {
    rows.emit({JsonObject{input["source"].as_json()}.set("customer", result.source)});
  }
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv, argv + argc);
  const EsConfig es{args.at(1)};
  const std::size_t tasks = std::stoul(args.at(6));
  const EsQueryOptions small{.requests = {.max_items = 20}};

  TopologyBuilder builder;
  builder.spout<FileSpout>("records", FileOptions{.paths = {args.at(2)}});
  builder
      .bolt<EsPercolateBolt>("match", es, DefaultEsTupleMapper{args.at(3)}, AddAlerts{},
                             EsPercolateOptions{.query = small})
      .parallelism(tasks)
      .from("records");
  builder
      .bolt<EsLookupBolt>("customer", es, DefaultElasticsearchGetRequest{args.at(4), "customer"},
                          AddCustomer{}, EsLookupOptions{.query = small})
      .parallelism(tasks)
      .from("match");
  builder.bolt<EsIndexBolt>("index", es, DefaultEsTupleMapper{args.at(5)}).from("customer");
  return run(builder.build(), argc, argv);
}
