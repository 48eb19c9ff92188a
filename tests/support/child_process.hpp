#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include <freshet/tests/support/eventually.hpp>

namespace freshet::testing {

struct ProcessOptions {
  /// Changes to the test's own environment; std::nullopt removes a variable.
  std::map<std::string, std::optional<std::string>> environment;
  std::string directory;  ///< The working directory; by default the test's.
};

struct ProcessResult {
  int status = 0;  ///< The exit status or, as in a shell, 128 plus the signal that ended it.
  std::string out;
  std::string err;
  std::size_t peak_rss_bytes = 0;  ///< Its own, up to a few milliseconds before it ended.
};

/// A program started without a shell, with a pipe as standard input and its output captured.
/// It is killed when this is destroyed, with its process group, and also if the test itself dies.
class ChildProcess {
 public:
  /// `command[0]` is looked up in PATH. Throws if it cannot be started.
  explicit ChildProcess(const std::vector<std::string>& command,
                        const ProcessOptions& options = {});
  ChildProcess(ChildProcess&&) noexcept;
  ChildProcess& operator=(ChildProcess&&) noexcept;
  ~ChildProcess();

  /// Writes to standard input. False if the child has closed it; throws if it stops reading.
  bool write(std::string_view input, std::chrono::milliseconds patience = default_patience);
  void close_input();

  /// Does nothing once the child has ended.
  void signal(int number);

  /// Waits for the end, leaving standard input as it is. Throws at the deadline, quoting stderr.
  ProcessResult wait(std::chrono::milliseconds patience = default_patience);

  [[nodiscard]] pid_t pid() const;
  [[nodiscard]] bool running() const;
  [[nodiscard]] std::string out() const;  ///< Standard output so far.
  [[nodiscard]] std::string err() const;  ///< Standard error so far.
  [[nodiscard]] std::size_t peak_rss_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs a program to its end, with `input` as all of its standard input.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {},
                          const ProcessOptions& options = {});

}  // namespace freshet::testing
