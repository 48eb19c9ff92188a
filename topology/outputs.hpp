#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/bolt.hpp>

namespace freshet {

// Misuses of an emitter. Each is a mistake in the program, and throws `ConfigError`.
[[noreturn]] void throw_wrong_count(const Schema& schema, std::size_t values);
[[noreturn]] void throw_hold_outside_execute(std::string_view bolt);
[[noreturn]] void throw_settled_anchor(std::string_view bolt);

inline void check_values(const Schema& schema, Values values) {
  if (values.size() != schema.fields.size()) throw_wrong_count(schema, values.size());
}

/// The streams that a component declared. The default stream is at position 0.
class Outputs {
 public:
  Outputs(const std::string& component, const Fields& fields, const Streams& streams);

  [[nodiscard]] std::size_t size() const { return schemas_.size(); }
  [[nodiscard]] const Schema& schema(std::size_t position) const { return *schemas_[position]; }
  [[nodiscard]] std::optional<std::size_t> position(std::string_view stream) const;
  /// Throws `ConfigError` unless `stream` is declared and `values` fit it.
  [[nodiscard]] std::size_t checked_position(std::string_view stream, Values values) const;
  [[nodiscard]] Fields names() const;

 private:
  std::vector<const Schema*> schemas_;
};

}  // namespace freshet
