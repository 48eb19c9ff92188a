#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/transform/fields/decimal.hpp>
#include <freshet/operators/transform/fields/field_tree.hpp>
#include <freshet/operators/transform/transform_bolt.hpp>

namespace freshet {

struct UniqueOptions {
  Fields fields;
  /// Compares objects by this field alone. Those that lack it are compared whole.
  std::string by;
};

/// Keeps the first of equal elements in arrays. Values count, not spellings: `1` equals `1.0`, and
/// the order of an object's members does not matter. What is no array stays as it is.
class UniqueBolt final : public TransformBolt {
 public:
  explicit UniqueBolt(const UniqueOptions& options) : fields_{options.fields}, by_{options.by} {}

 private:
  struct Element {
    std::string_view text;
    std::size_t key_start;  // in `keys_`
    std::size_t key_size;
  };

  void transform(JsonView document) override;
  void remove_repeats(JsonView array);
  void append_key(JsonView value, std::size_t depth);

  transform::FieldTree fields_;
  std::string by_;
  transform::Splice splice_;
  std::vector<Element> elements_;
  std::vector<std::pair<std::string_view, std::string_view>> members_;
  std::string keys_;
  transform::Decimal number_;
  Unquoter strings_;
};

}  // namespace freshet
