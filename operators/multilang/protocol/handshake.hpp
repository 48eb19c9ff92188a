#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <freshet/topology/bolt.hpp>

namespace freshet::multilang {

/// The first message of a host, which tells the child where it sits.
struct Handshake {
  /// A subscription, seen from the child.
  struct Link {
    std::string component;  ///< At the other end.
    std::string stream;
    Fields fields;      ///< Of a source.
    Grouping grouping;  ///< Written, but not read: no child of ours can act on it.
  };

  Json conf;
  std::filesystem::path pid_dir;
  std::int64_t task = 0;
  std::string component;
  std::map<std::int64_t, std::string> components;  ///< By task.
  Streams outputs;                                 ///< With the default stream, if declared.
  std::vector<Link> sources;
  std::vector<Link> targets;  ///< Written only.

  /// Throws `ConfigError` if `json` is no handshake.
  static Handshake read(JsonView json);
  [[nodiscard]] std::string message() const;
  /// Leaves the file by which the host knows this process, and gives the message that answers.
  [[nodiscard]] std::string accept() const;

  /// In rising order.
  [[nodiscard]] std::vector<std::int64_t> tasks_of(std::string_view name) const;
};

}  // namespace freshet::multilang
