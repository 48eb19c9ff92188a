// Indexes each line of a file as a tuple, through `EsIndexBolt` or by one blocking request for
// each, and refreshes the index.

#include <exception>
#include <format>
#include <fstream>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/http.hpp>
#include <freshet/topology/topology_builder.hpp>

using namespace freshet;

namespace {

std::string id_of(const std::string& document) {
  return JsonView::trusted(document)["id"].as_text();
}

Topology through_bolt(std::istream& lines, const std::string& url, const std::string& index) {
  TopologyBuilder builder;
  builder.spout("lines", {"id", "source"}, [&, line = std::string{}](SpoutEmitter& out) mutable {
    if (!std::getline(lines, line)) return Next::finished;
    out.emit({id_of(line), line});
    return Next::more;
  });
  builder.bolt<EsIndexBolt>("index", EsConfig{url}, DefaultEsTupleMapper{index}).from("lines");
  return builder.build();
}

/// As Storm's bolt did, on one connection that is kept alive.
void one_by_one(std::istream& lines, const std::string& url, const std::string& index) {
  testing::HttpConnection connection{url};
  const auto call = [&](const testing::HttpRequest& request) {
    const testing::HttpResponse reply = connection.call(request);
    if (reply.status >= 300) throw std::runtime_error{reply.body};
  };
  for (std::string line; std::getline(lines, line);) {
    call({.method = "PUT",
          .target = std::format("/{}/_doc/{}", index, percent_encode(id_of(line))),
          .body = line});
  }
  call({.method = "POST", .target = std::format("/{}/_refresh", index)});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv, argv + argc);
  if (args.size() < 5) {
    throw std::runtime_error{"usage: index_tuples bolt|each FILE URL INDEX [FLAG...]"};
  }
  std::ifstream file{args[2]};
  if (!file) throw std::runtime_error{"cannot read " + args[2]};
  if (args[1] == "bolt") return run(through_bolt(file, args[3], args[4]), argc, argv);
  one_by_one(file, args[3], args[4]);
  return 0;
} catch (const std::exception& error) {
  std::println(stderr, "index_tuples: {}", error.what());
  return 1;
}
