#pragma once

#include <cstddef>
#include <deque>
#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/json/json_checker.hpp>

namespace freshet::elasticsearch {

/// Reads a reply that quotes stored documents.
///
/// The server pastes each `_source` in as it was indexed, with any line breaks, comments or bytes
/// that are not UTF-8. So the sources are cut out and judged one by one: an odd one neither changes
/// nor hides its neighbours.
class SourcedReply {
 public:
  /// The reply with a number in place of each `_source`. All results borrow from `body` and from
  /// this object, until the next call. Throws `BadRecord` if it is not JSON.
  JsonView parse(std::string_view body);

  /// The source that `number` stands for: byte for byte, unless it has line breaks or comments.
  /// The error says why it is not JSON.
  std::expected<JsonView, std::string> source(JsonView number);

 private:
  std::size_t cut_source(std::string_view body, std::size_t start);

  std::string envelope_;
  std::vector<std::string_view> sources_;
  std::deque<std::string> rewritten_;
  JsonChecker envelope_checker_;
  JsonChecker source_checker_;
};

}  // namespace freshet::elasticsearch
