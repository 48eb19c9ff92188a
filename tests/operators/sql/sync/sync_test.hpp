#pragma once

#include <format>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/sql/sync/sql_spout.hpp>
#include <freshet/operators/sql/sync/sync_mapper.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/tests/operators/sql/test_database.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/search_server.hpp>

namespace freshet::testing {

using Mode = sql::SyncOptions::Mode;
using Titles = std::map<std::string, std::string>;

/// Runs a topology on a thread of its own, until it is destroyed.
class Following {
 public:
  Following(const Topology& topology, RunOptions options)
      : thread_{[=, this](const std::stop_token& stop) mutable {
          options.stop = stop;
          options.on_progress = [this](const Report& report) { keep(report); };
          keep(run(topology, options));
          EXPECT_EQ(report_.outcome, Report::Outcome::stopped) << report_.error;
        }} {}

  [[nodiscard]] std::uint64_t total(std::string_view counter) const {
    const std::scoped_lock lock{mutex_};
    return report_.total(counter);
  }
  [[nodiscard]] bool reaches(std::string_view counter, std::uint64_t count) const {
    return eventually([&] { return total(counter) >= count; });
  }
  /// Waits until a whole poll has begun after now, and all that it found is written.
  [[nodiscard]] bool settles() const {
    for (int reports = 0; reports < 2; ++reports) {
      if (!reaches("polls", total("polls") + 1)) return false;
    }
    return reaches("polls", total("polls") + 1) && reaches("acked", total("read"));
  }

 private:
  void keep(const Report& report) {
    const std::scoped_lock lock{mutex_};
    report_ = report;
  }

  mutable std::mutex mutex_;
  Report report_;
  std::jthread thread_;
};

/// Syncs the table `things` into an index. Sweeps are off, so that they hide no fault of a poll.
class SyncTest : public DatabaseTest {
 protected:
  [[nodiscard]] Topology topology(Mode mode, std::size_t tasks = 1) const {
    sql::SyncOptions told = options;
    told.mode = mode;
    TopologyBuilder builder;
    const std::string last = sql::add_sync(builder, "things", source, told, tasks);
    builder.bolt<EsIndexBolt>("index", EsConfig{url}, sql::SyncMapper{index}).from(last);
    return builder.build("sync");
  }
  [[nodiscard]] RunOptions run_options() const {
    return {.state_dir = state.path(), .handle_signals = false};
  }
  [[nodiscard]] Report run_in(Mode mode, std::size_t tasks = 1) const {
    return run(topology(mode, tasks), run_options());
  }
  [[nodiscard]] Following follow() const { return {topology(Mode::follow), run_options()}; }

  /// The `title` of each document.
  [[nodiscard]] Titles titles() const {
    Titles found = server.documents(index);
    for (auto& [id, document] : found) document = Json::parse(document)["title"].as_text();
    return found;
  }

  SearchServer server;
  TempDir state;
  std::string url = server.url();
  std::string index = server.create_index(R"({"dynamic":false})");
  sql::SourceQuery source{
      .database = database.config(), .query = "select * from things", .key = {"id"}};
  sql::SyncOptions options{.mirror = {.replica = sql::index_replica(EsConfig{url}, index)},
                           .every = std::chrono::milliseconds{10},
                           .overlap = {},
                           .sweep = false};
};

MATCHER_P2(FinishesWith, counter, count, "") {  // NOLINT(readability-identifier-naming): as gmock's
  *result_listener << arg.to_json();
  return arg.outcome == Report::Outcome::finished &&
         arg.total(counter) == static_cast<std::uint64_t>(count);
}

}  // namespace freshet::testing
