#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include <freshet/topology/tuple.hpp>

namespace freshet {

/// A change to one document, as sources emit it, transforms pass it on and sinks apply it. It
/// borrows its values. What is null is left to the sink's settings.
struct Record {
  static constexpr std::size_t field_count = 6;

  Value source;   ///< A JSON object. A delete may have none.
  Value id;       ///< Text.
  Value action;   ///< "index", "create", "update", "upsert" or "delete".
  Value version;  ///< An integer. Of two changes to a document, that with the higher one wins.
  Value index;
  Value type;

  [[nodiscard]] bool is_delete() const { return action == Value{"delete"}; }
  /// For `emit`, on a stream that has `record_fields()`.
  [[nodiscard]] std::array<Value, field_count> values() const {
    return {source, id, action, version, index, type};
  }
  /// The same change, with another document.
  [[nodiscard]] Record with_source(Value document) const {
    Record changed = *this;
    changed.source = document;
    return changed;
  }
};

inline Fields record_fields() { return {"source", "id", "action", "version", "index", "type"}; }

/// Reads records from the tuples of any stream. A field that the stream lacks is null.
class RecordReader {
 public:
  [[nodiscard]] Record read(const Tuple& tuple) {
    if (&tuple.schema() != schema_) locate_fields(tuple.schema());
    const auto at = [&](const std::optional<std::size_t>& position) {
      return position ? tuple[*position] : Value{};
    };
    const auto& [source, id, action, version, index, type] = positions_;
    return {.source = at(source),
            .id = at(id),
            .action = at(action),
            .version = at(version),
            .index = at(index),
            .type = at(type)};
  }

 private:
  void locate_fields(const Schema& schema);

  const Schema* schema_ = nullptr;  // the stream that `positions_` is for
  std::array<std::optional<std::size_t>, Record::field_count> positions_;
};

}  // namespace freshet
