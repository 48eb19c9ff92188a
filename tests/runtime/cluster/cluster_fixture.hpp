#pragma once

#include <deque>
#include <future>
#include <optional>

#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/topology/log.hpp>

#include "../fixture.hpp"

namespace freshet::testing {

/// Workers on threads of this process, linked over loopback TCP.
class ClusterTest : public RuntimeTest {
 protected:
  /// One life of one worker. Destroying it stops it.
  struct Life {
    Life(const Topology& topology, RunOptions options) {
      options.stop = stop.get_token();
      options.handle_signals = false;
      report = std::async(std::launch::async, [=] { return freshet::run(topology, options); });
    }
    Life(const Life&) = delete;
    Life& operator=(const Life&) = delete;
    ~Life() { stop.request_stop(); }

    std::stop_source stop;
    std::shared_future<Report> report;
  };

  ClusterTest() {
    options.cluster.key = "a secret that is long enough for a key";
    options.drain_deadline = std::chrono::seconds{10};
    log::redirect([this](std::string_view line) {
      const std::scoped_lock lock{log_mutex_};
      log_ += line;
    });
  }
  void TearDown() override {
    lives.clear();
    log::redirect({});
    if (HasFailure()) ADD_FAILURE() << "the log was:\n" << log_;
  }

  void use_workers(std::size_t count) {
    while (ports.size() < count) options.cluster.workers.push_back(ports.emplace_back().address());
  }
  Life& start(std::size_t worker) { return start(worker, builder.build("test"), options); }
  Life& start(std::size_t worker, const Topology& topology, RunOptions own) {
    own.cluster.worker = worker;
    own.state_dir = dir / std::to_string(worker);
    return lives.emplace_back(topology, std::move(own));
  }
  /// Starts them last first.
  std::vector<Report> run_all() {
    lives.clear();
    for (std::size_t worker = ports.size(); worker-- > 0;) start(worker);
    std::vector<Report> reports;
    for (const Life& life : lives | std::views::reverse) reports.push_back(life.report.get());
    return reports;
  }
  [[nodiscard]] bool logs(std::string_view words) {
    return eventually([&] {
      const std::scoped_lock lock{log_mutex_};
      return log_.contains(words);
    });
  }

  std::deque<ReservedPort> ports;
  std::deque<Life> lives;

 private:
  std::mutex log_mutex_;
  std::string log_;
};

}  // namespace freshet::testing
