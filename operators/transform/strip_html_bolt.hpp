#pragma once

#include <freshet/operators/transform/fields/field_tree.hpp>
#include <freshet/operators/transform/html/html_text.hpp>
#include <freshet/operators/transform/transform_bolt.hpp>

namespace freshet {

/// Replaces the HTML in these fields, and in their arrays, with its text. What is no string stays.
class StripHtmlBolt final : public TransformBolt {
 public:
  explicit StripHtmlBolt(const Fields& fields) : fields_{fields} {}

 private:
  void transform(JsonView document) override;

  transform::FieldTree fields_;
  transform::Splice splice_;
  transform::HtmlText html_;
  Unquoter strings_;
};

}  // namespace freshet
