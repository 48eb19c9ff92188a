#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/pump/verdict.hpp>

namespace freshet::elasticsearch {

/// An item of a bulk reply that was not simply applied.
struct BulkException {
  enum class Kind : std::uint8_t {
    noop,
    diverted,  ///< To a data stream's failure store.
    failed,
  };

  std::size_t position = 0;
  Kind kind = Kind::failed;
  int status = 0;
  ServerError error;
};

/// Reads the reply to `count` actions. Anything but one item for each is an error, because the
/// server drops a cut-off action without a word.
std::expected<std::vector<BulkException>, std::string> read_bulk_reply(std::string_view body,
                                                                       std::size_t count);

}  // namespace freshet::elasticsearch
