// Percolates or looks up each line of a file, through the bolt or by one blocking request for each,
// and prints the number and total size of the results so that the two can be compared.

#include <cstddef>
#include <exception>
#include <format>
#include <fstream>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>
#include <freshet/operators/elasticsearch/es_percolate_bolt.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/http.hpp>
#include <freshet/topology/topology_builder.hpp>

using namespace freshet;

namespace {

struct Job {
  bool percolate = false;
  std::string url;
  std::string index;
  std::string state_dir;
  std::vector<std::string> lines;  ///< Documents, or ids.
};

/// Of the ids of matching queries, or of the sources that were found.
struct Totals {
  std::size_t results = 0;
  std::size_t bytes = 0;

  void add(JsonView result) {
    ++results;
    bytes += result.text().size();
  }
};

Totals through_bolt(const Job& job) {
  Totals totals;
  TopologyBuilder builder;
  builder.spout("lines", {job.percolate ? "source" : "id"},
                [&, at = 0UZ](SpoutEmitter& out) mutable {
                  for (int burst = 0; burst < 1000 && at < job.lines.size(); ++burst)
                    out.emit({job.lines[at++]});
                  return at < job.lines.size() ? Next::more : Next::finished;
                });
  const EsConfig es{job.url};
  BoltSpec& bolt =
      job.percolate
          ? builder.bolt<EsPercolateBolt>("ask", es, DefaultEsTupleMapper{job.index})
          : builder.bolt<EsLookupBolt>("ask", es, DefaultElasticsearchGetRequest{job.index});
  bolt.from("lines");
  const auto count = [&](const Tuple& row) {
    if (job.percolate) {
      totals.add(row["match"].as_json()["id"]);
    } else if (!row["source"].is_null()) {
      totals.add(row["source"].as_json());
    }
  };
  builder.bolt("count", count).from("ask");
  const Report report = run(builder.build(), {.state_dir = job.state_dir});
  if (report.exit_status() != 0) throw std::runtime_error{report.to_json()};
  return totals;
}

testing::HttpRequest request_for(const Job& job, const std::string& line) {
  if (!job.percolate)
    return {.target = std::format("/{}/_doc/{}", job.index, percent_encode(line))};
  return {
      .method = "POST",
      .target = std::format("/{}/_search", job.index),
      .body = std::format(R"({{"size":10000,"_source":false,"query":{{"constant_score":)"
                          R"({{"filter":{{"percolate":{{"field":"query","document":{}}}}}}}}}}})",
                          line)};
}

/// As Storm's bolts did, on one connection that is kept alive.
Totals one_by_one(const Job& job) {
  Totals totals;
  testing::HttpConnection connection{job.url};
  for (const std::string& line : job.lines) {
    const Json reply = Json::parse(connection.call(request_for(job, line)).body);
    if (job.percolate) {
      for (const JsonView hit : reply["hits"]["hits"].elements()) totals.add(hit["_id"]);
    } else if (reply["found"].as_bool()) {
      totals.add(reply["_source"]);
    }
  }
  return totals;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv, argv + argc);
  if (args.size() != 7) {
    throw std::runtime_error{"usage: queries percolate|lookup bolt|each URL INDEX FILE STATE_DIR"};
  }
  Job job{
      .percolate = args[1] == "percolate", .url = args[3], .index = args[4], .state_dir = args[6]};
  std::ifstream file{args[5]};
  if (!file) throw std::runtime_error{"cannot read " + args[5]};
  for (std::string line; std::getline(file, line);) job.lines.push_back(line);

  const Totals totals = args[2] == "bolt" ? through_bolt(job) : one_by_one(job);
  std::println(R"({{"results":{},"bytes":{}}})", totals.results, totals.bytes);
  return 0;
} catch (const std::exception& error) {
  std::println(stderr, "queries: {}", error.what());
  return 1;
}
