#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <freshet/operators/file/block.hpp>

namespace freshet::file {

/// Holds the first blocks back until a record has the id field, so that a misspelt name is one
/// usage error and not a dead letter for every record.
class IdProbe {
 public:
  using Blocks = std::vector<std::unique_ptr<Block>>;

  /// With an empty `id_field` it holds nothing back.
  explicit IdProbe(std::string id_field)
      : id_field_{std::move(id_field)}, settled_{id_field_.empty()} {}

  /// The blocks that may leave now. It decides at once on one that comes from a stream, where more
  /// may be long in coming.
  Blocks pass(std::unique_ptr<Block> block, bool from_stream);
  /// Throws `ConfigError` if objects have come and none had the field; else gives up what it holds.
  Blocks decide();
  /// An earlier run has seen the field.
  void settle() { settled_ = true; }

 private:
  std::string id_field_;
  bool settled_;
  Blocks held_;
  std::size_t objects_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace freshet::file
