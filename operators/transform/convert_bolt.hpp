#pragma once

#include <string>
#include <vector>

#include <freshet/operators/scalars/typed_reader.hpp>
#include <freshet/operators/transform/fields/field_tree.hpp>
#include <freshet/operators/transform/transform_bolt.hpp>

namespace freshet {

struct ConvertOptions {
  std::vector<TypedColumn> types;
  /// How text spells numbers and dates, such as `de-DE`.
  std::string locale;
  /// An ICU pattern such as `dd.MM.yyyy`, or `epoch_second` or `epoch_millis`.
  std::string date_format;
};

/// Changes the types of fields, and of each element of an array. Text is read as a typed CSV cell
/// is. A null stays, and a value that does not fit makes a dead letter.
class ConvertBolt final : public TransformBolt {
 public:
  explicit ConvertBolt(ConvertOptions options);

 private:
  void transform(JsonView document) override;
  scalars::CellResult append(std::string& out, JsonView value, ColumnType type);

  ConvertOptions options_;
  transform::FieldTree fields_;
  scalars::TypedReader text_reader_;
  scalars::TypedReader number_reader_;  // JSON's own numbers have no locale
  transform::Splice splice_;
  Unquoter strings_;
};

}  // namespace freshet
