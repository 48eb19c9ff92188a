#pragma once

#include <cstddef>
#include <vector>

#include <freshet/topology/tuple.hpp>

namespace freshet::transactional {

/// Cuts the tuples of one stream down to the fields of another schema.
class Projection {
 public:
  /// Each of `output`'s fields is among `input`. `output` is interned.
  Projection(const Fields& input, const Schema& output)
      : output_{&output}, values_(output.fields.size()) {
    for (const std::string& field : output.fields) {
      positions_.push_back(input.position(field).value_or(input.size()));
    }
  }

  [[nodiscard]] const Schema& schema() const { return *output_; }

  /// Valid until the next call, and while `tuple` is.
  Values of(const Tuple& tuple) {
    for (std::size_t at = 0; at < values_.size(); ++at) values_[at] = tuple[positions_[at]];
    return values_;
  }

 private:
  const Schema* output_;
  std::vector<std::size_t> positions_;
  std::vector<Value> values_;
};

}  // namespace freshet::transactional
