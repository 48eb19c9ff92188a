// Keeps each account's number of payments and their sum in an index. Every line of the file counts
// once, however often this is run or killed.

#include <exception>
#include <print>
#include <span>
#include <string>

#include <freshet/freshet.hpp>

int main(int argc, char** argv) try {
  using namespace freshet;
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  if (arguments.size() < 4) {
    std::println(stderr, "usage: exact_counts URL INDEX FILE [--state-dir DIR] [--json]");
    return 2;
  }
  const std::string index = arguments[2];
  const EsStateFactory totals{
      EsConfig{arguments[1]}, index, {.progress_index = index + "-progress"}};

  TopologyBuilder builder;
  Stream::from<FileSpout>(builder, "payments", {.parallelism = 2},
                          FileOptions{.paths = {arguments[3]}})
      .members_of("source", {"account", "cents"})
      .group_by({"account"})
      .persistent_aggregate(totals, {count(), sum("cents")});
  return run(builder.build("exact_counts"), argc, argv);
} catch (const std::exception& error) {
  freshet::log::error("{}", error.what());
  return 2;
}
