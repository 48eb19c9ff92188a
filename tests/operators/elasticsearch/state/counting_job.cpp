// A process for tests to kill and pause: counting_job URL PREFIX FILE TASKS BATCH_RECORDS [flags].
// It keeps each account's totals in PREFIX-totals, and its latest record in PREFIX-latest.

#include <chrono>
#include <exception>
#include <string>
#include <vector>

#include <freshet/freshet.hpp>

int main(int argc, char** argv) try {
  using namespace freshet;
  const std::vector<std::string> arguments{argv, std::next(argv, argc)};
  const EsConfig es{arguments.at(1)};
  const std::string& prefix = arguments.at(2);
  const EsStateOptions options{
      .writes = {.requests = {.max_items = 10, .first_backoff = std::chrono::milliseconds{5}}},
      .progress_index = prefix + "-progress"};

  TopologyBuilder builder;
  const Stream records = Stream::from<FileSpout>(
      builder, "records",
      {.parallelism = std::stoul(arguments.at(4)), .batch_records = std::stoul(arguments.at(5))},
      FileOptions{.paths = {arguments.at(3)}, .id_field = "account"});
  records.partition_persist(EsStateFactory{es, prefix + "-latest", options}, {"source", "id"},
                            EsUpdater{});
  records.members_of("source", {"account", "cents"})
      .group_by({"account"})
      .persistent_aggregate(EsStateFactory{es, prefix + "-totals", options},
                            {count(), sum("cents")});
  return run(builder.build(), argc, argv);
} catch (const std::exception& error) {
  freshet::log::error("{}", error.what());
  return 2;
}
