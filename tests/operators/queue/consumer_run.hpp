#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <freshet/runtime/run.hpp>
#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::testing {

/// Stands for an index, which several runs may write to.
class Store {
 public:
  /// A null `source` deletes.
  void apply(const std::string& id, Value source, Value version);

  [[nodiscard]] std::map<std::string, std::string> documents() const;
  /// Each is "ID SOURCE" or "ID deleted", and then " vVERSION" if it has one.
  [[nodiscard]] std::vector<std::string> writes() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> documents_;
  std::vector<std::string> writes_;
};

/// Runs a spout into a store on a thread of its own, until it ends or is stopped.
class ConsumerRun {
 public:
  struct Options {
    bool stalled = false;
    std::size_t tasks = 1;
    std::size_t buffer_bytes = RunOptions{}.source_buffer_bytes;
    std::shared_ptr<CheckpointStore> checkpoints;  ///< By default, files of its own.
  };

  ConsumerRun(std::function<std::unique_ptr<Spout>()> make_spout, Store& store,
              const Options& options);
  ~ConsumerRun();

  /// While it is stalled, records are held unacked, as when the search server is down.
  void stall(bool stalled) { stalled_ = stalled; }
  [[nodiscard]] std::size_t held() const { return held_; }
  /// What the spout says it is waiting for.
  [[nodiscard]] std::string waiting() const;

  Report wait();
  /// Drains it. One that is stalled is given up at once, and acks nothing more.
  Report stop();
  /// Of a run that has ended.
  [[nodiscard]] std::vector<DeadLetter> letters() const;

 private:
  class Writer;

  TempDir folder_;
  std::atomic<bool> stalled_;
  std::atomic<bool> given_up_{false};
  std::atomic<std::size_t> held_{0};
  mutable std::mutex mutex_;
  std::string waiting_;
  std::stop_source stop_;
  std::shared_future<Report> report_;
};

}  // namespace freshet::testing
