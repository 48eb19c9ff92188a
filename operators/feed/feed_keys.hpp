#pragma once

#include <span>
#include <string>
#include <string_view>

#include <freshet/operators/feed/feed_options.hpp>

namespace freshet::feed {

/// A setting that pipeline files and the documents of rivers spell alike. None of these can reach
/// a file, a secret or another server.
struct Key {
  std::string_view name;
  std::string_view help;
  /// Throws `ConfigError` for a wrong value. A list gets each of its values in turn, and the
  /// `first` of them replaces what it held.
  void (*set)(FeedOptions& feed, const std::string& value, bool first);
  bool is_list = false;
};

std::span<const Key> keys();

}  // namespace freshet::feed
