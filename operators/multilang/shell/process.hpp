#pragma once

#include <filesystem>
#include <string>

#include <sys/types.h>

#include <freshet/operators/multilang/protocol/descriptor.hpp>
#include <freshet/operators/multilang/shell_options.hpp>

namespace freshet::multilang {

/// A child in a process group of its own, so that a Ctrl-C leaves it to finish a drain. The kernel
/// kills it when the thread that started it ends, however that comes about.
class Process {
 public:
  /// Our ends of the child's standard streams.
  struct Pipes {
    Descriptor input;
    Descriptor output;
    Descriptor errors;
  };

  /// A program that cannot be run says so on its standard error, and exits with status 127.
  Process(const std::filesystem::path& program, const ShellOptions& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  Pipes take_pipes() { return std::move(pipes_); }
  void ask_to_end() const;
  /// Gives the child `patience` to end, then kills its whole group. Returns how the child ended,
  /// such as "exited with status 1", or nothing if it had to be killed.
  std::string end(Clock::duration patience);

 private:
  Pipes pipes_;
  pid_t pid_ = 0;
};

}  // namespace freshet::multilang
