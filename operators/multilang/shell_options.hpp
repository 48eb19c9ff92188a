#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <freshet/topology/bolt.hpp>

namespace freshet {

/// How to run a Storm multilang component. Each task has a child process of its own.
struct ShellOptions {
  /// The program and its arguments, which no shell sees. A bare name is looked up in `PATH`.
  std::vector<std::string> command;
  /// What the child emits. As in Storm, the host declares that.
  Fields fields;
  Streams streams;

  /// The child's working directory. Empty means this process's.
  std::filesystem::path directory;
  /// Of this process's own variables, the child gets only `PATH`, `HOME`, the locale and the like.
  std::map<std::string, std::string> environment;
  /// A JSON object, which the child gets as the topology's configuration.
  Json conf;

  /// A child is restarted if it is silent for this long, or sits this long on its oldest tuple.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  /// How long a new child may take to answer the handshake.
  std::chrono::milliseconds start_timeout = std::chrono::minutes{2};
  /// A larger message from the child counts as a crash, and a larger tuple for it is a dead letter.
  std::size_t max_message_bytes = std::size_t{16} << 20U;

  /// Throws `ConfigError` for settings that cannot work.
  void check() const;
  /// The file that `command` names. Throws `ConfigError` if there is none that can be run.
  [[nodiscard]] std::filesystem::path find_program() const;
};

}  // namespace freshet
