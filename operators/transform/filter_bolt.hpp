#pragma once

#include <functional>
#include <string_view>
#include <utility>

#include <freshet/operators/transform/transform_bolt.hpp>

namespace freshet {

/// Judges a document, on one thread at a time. It may throw `BadRecord`.
using Condition = std::move_only_function<bool(JsonView)>;

/// Reads a condition such as `status >= 500 and not path matches '^/health'`: see
/// docs/transforms.md. Throws `ConfigError`.
Condition parse_condition(std::string_view text);

/// Passes the records that meet a condition, and drops the others.
class FilterBolt final : public TransformBolt {
 public:
  explicit FilterBolt(Condition keep, Dropped dropped = Dropped::skipped)
      : TransformBolt{dropped}, keep_{std::move(keep)} {}
  explicit FilterBolt(std::string_view keep, Dropped dropped = Dropped::skipped)
      : FilterBolt{parse_condition(keep), dropped} {}

 private:
  void transform(JsonView document) override { keep_(document) ? pass(document) : drop(); }

  Condition keep_;
};

}  // namespace freshet
