#pragma once

#include <format>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/es_percolator.hpp>
#include <freshet/tests/cli/command_test.hpp>

namespace freshet::testing {

/// Runs pipeline.yaml, whose variables URL, INDEX, CHECKPOINTS, USERS and RULES name what is here.
class PipelineTest : public CommandTest {
 protected:
  static constexpr std::string_view into_index =
      "sink: {type: index, index: '${INDEX}', id_field: id}\n";
  static constexpr std::string_view into_totals =
      "sink: {type: aggregate, index: '${INDEX}', group_by: user, sum: n, commit_size: 150}\n";
  static constexpr std::string_view with_user =
      "transforms:\n  - {type: lookup, index: '${USERS}', id_field: user, into: who}\n";

  /// `steps` follows the source, which is on line 6.
  void write_pipeline(std::string_view steps, std::string_view source = "path: in.ndjson") {
    folder.write("pipeline.yaml", std::format(R"(name: test
parallelism: {}
elasticsearch:
  nodes: ${{URL}}
  checkpoint_index: ${{CHECKPOINTS}}
source: {{type: file, {}}}
{})",
                                              parallelism, source, steps));
  }

  [[nodiscard]] ProcessOptions with_variables() const {
    ProcessOptions result = options;
    result.environment.insert({{"URL", url},
                               {"INDEX", index},
                               {"CHECKPOINTS", checkpoints},
                               {"USERS", users},
                               {"RULES", rules}});
    return result;
  }
  [[nodiscard]] ProcessResult freshet(Words words, std::string_view input = {}) const {
    words.insert(words.begin(), FRESHET_COMMAND);
    words.emplace_back("--json");
    return run_process(words, input, with_variables());
  }
  [[nodiscard]] ProcessResult run_once() const {
    return freshet({"run", "pipeline.yaml", "--once"});
  }
  [[nodiscard]] ChildProcess start(const Words& flags = {"--once"}) const {
    Words command{FRESHET_COMMAND, "run", "pipeline.yaml", "--json"};
    command.append_range(flags);
    return ChildProcess{command, with_variables()};
  }

  void add_user(std::string_view id, std::string document) {
    server.must("PUT", std::format("/{}/_doc/{}", users, percent_encode(id)), std::move(document));
  }

  /// The rule "rNN" matches a record whose `level` is above NN.
  void add_rules(int count) {
    EsPercolator percolator{EsConfig{server.url()}, rules};
    percolator.create(R"({"level":{"type":"integer"}})");
    std::vector<EsPercolator::Query> queries;
    for (const int rule : std::views::iota(0, count)) {
      queries.push_back({.id = std::format("r{:02}", rule),
                         .query = std::format(R"({{"range":{{"level":{{"gt":{}}}}}}})", rule)});
    }
    percolator.add(queries);
  }

  /// Changes with every write to the index.
  [[nodiscard]] std::string writes_so_far() const {
    const std::string stats = server.must("GET", std::format("/{}/_stats/indexing", index));
    return std::string{json_at(stats, {"_all", "primaries", "indexing", "index_total"})};
  }

  /// "count sum" for each key.
  [[nodiscard]] Documents totals() const {
    Documents found = server.documents(index);
    for (auto& [key, document] : found) {
      EXPECT_EQ(text(document, "user"), key);
      document =
          std::format("{} {}", json_at(document, {"count"}), json_at(document, {"sum", "n"}));
    }
    return found;
  }

  int parallelism = 2;
  std::string checkpoints = server.unique_name();
  std::string users = server.unique_name();
  std::string rules = server.unique_name();
};

}  // namespace freshet::testing
