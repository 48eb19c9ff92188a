#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <freshet/topology/json/json.hpp>
#include <freshet/topology/origin.hpp>

namespace freshet {

/// Every spout has this stream, with the fields of `DeadLetter`: key (as text, or null), source,
/// place, component, reason, original (text if it is UTF-8, else bytes) and truncated. If a bolt
/// subscribes to it, the spout's dead letters go there, and to the file only if that bolt fails
/// too.
inline constexpr std::string_view dead_letter_stream = "dead_letters";

/// A record that cannot be processed, with the reason.
struct DeadLetter {
  /// What is kept of a record that is past the limit on size.
  static constexpr std::size_t truncated_size = std::size_t{64} * 1024;

  RecordKey key;          ///< A record with a key is stored once, however often it is replayed.
  std::string source;     ///< The spout.
  std::string place;      ///< Where in the input, such as `orders.csv:12`.
  std::string component;  ///< Who refused it.
  std::string reason;
  std::string original;
  bool truncated = false;
  Json retry;  ///< What `freshet retry` needs to send it again; null if that cannot.

  /// With `oversized`, keeps only the start of `record`.
  void set_original(std::string_view record, bool oversized = false);

  /// One line of a dead-letter file, without its end.
  [[nodiscard]] std::string to_json() const;
  /// Throws `BadRecord` if `line` is no dead letter, and `FatalError` if its format is newer.
  static DeadLetter from_json(std::string_view line);
};

}  // namespace freshet
