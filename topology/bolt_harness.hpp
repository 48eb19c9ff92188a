#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/bolt.hpp>

namespace freshet {

/// Runs one bolt on the calling thread, under a clock that moves only when told to.
///
///     BoltHarness harness{std::make_unique<Split>(), {"sentence"}};
///     const auto input = harness.feed({"to be"});
///     EXPECT_EQ(harness.emitted().size(), 2);
///     EXPECT_EQ(harness.fate(input), BoltHarness::Fate::acked);
///
/// `FatalError` and `ConfigError` reach the caller, as they would end a run.
class BoltHarness {
 public:
  enum class Fate : std::uint8_t { held, acked, failed, rejected };

  struct Options {
    TaskInfo task{.topology = "test", .component = "bolt"};
    Grouping grouping;
    Order order = Order::kept;
    bool unordered = false;
  };

  struct Emitted {
    Tuple tuple;
    std::vector<std::size_t> anchors;  ///< Inputs, as `feed` numbered them.
    std::optional<std::size_t> task;
  };

  /// Checks and prepares `bolt`. Its input has `fields`, and comes from a spout named "input".
  BoltHarness(std::unique_ptr<Bolt> bolt, Fields fields);
  BoltHarness(std::unique_ptr<Bolt> bolt, Fields fields, Options options);
  BoltHarness(const BoltHarness&) = delete;
  BoltHarness& operator=(const BoltHarness&) = delete;
  ~BoltHarness();

  /// Executes the source's next record, or the one with `sequence`. Returns the input's number.
  std::size_t feed(Values values, std::optional<std::uint64_t> sequence = std::nullopt);
  /// Runs posted callbacks, and each timer that falls due, at its own time.
  void advance(Clock::duration time = {});
  /// Waits in real time for another thread to post, then runs what was posted. False if none did.
  bool await_post(Clock::duration limit);
  void idle();
  void flush();
  /// Starts a new epoch, in which `feed` goes on from the acked prefix.
  void rewind();
  void set_acked_prefix(std::uint64_t prefix);
  void cleanup();

  [[nodiscard]] const std::vector<Emitted>& emitted() const;
  [[nodiscard]] Fate fate(std::size_t input) const;
  /// Why the input was failed or rejected.
  [[nodiscard]] const std::string& reason(std::size_t input) const;
  /// The inputs that have `fate`, in order.
  [[nodiscard]] std::vector<std::size_t> inputs(Fate fate) const;
  [[nodiscard]] bool full() const;
  [[nodiscard]] const std::string& waiting() const;
  [[nodiscard]] std::uint64_t counter(std::string_view name) const;
  [[nodiscard]] Clock::time_point now() const;

 private:
  class Stage;
  std::unique_ptr<Stage> stage_;
};

}  // namespace freshet
