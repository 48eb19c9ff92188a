#pragma once

// Bolts that keep, remove, move and add whole fields. A field is a name or a dotted path.

#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/transform/fields/document_editor.hpp>
#include <freshet/operators/transform/fields/field_tree.hpp>
#include <freshet/operators/transform/transform_bolt.hpp>

namespace freshet {

/// Keeps only these fields, in the document's own order.
class SelectBolt final : public TransformBolt {
 public:
  explicit SelectBolt(const Fields& fields) : fields_{fields} {}

 private:
  void transform(JsonView document) override;

  transform::FieldTree fields_;
  transform::Splice splice_;
};

/// Removes these fields.
class DropBolt final : public TransformBolt {
 public:
  explicit DropBolt(const Fields& fields) : fields_{fields} {}

 private:
  void transform(JsonView document) override;

  transform::FieldTree fields_;
  transform::Splice splice_;
};

struct Renaming {
  std::string from;
  std::string to;  ///< A value that is there is replaced.
};

/// Moves values to other fields, all at once, so two can change places. A missing one is passed
/// over.
class RenameBolt final : public TransformBolt {
 public:
  explicit RenameBolt(std::vector<Renaming> renamings);

 private:
  void transform(JsonView document) override;

  std::vector<Renaming> renamings_;
  std::vector<std::optional<JsonView>> values_;  // one for each of those
  transform::DocumentEditor editor_;
};

struct SetOptions {
  /// If false, only a field that is missing or null is set.
  bool overwrite = true;
};

/// Sets each field that is named in the object `values`.
class SetBolt final : public TransformBolt {
 public:
  explicit SetBolt(JsonView values, SetOptions options = {});

 private:
  void transform(JsonView document) override;

  std::vector<std::pair<std::string, Json>> values_;
  SetOptions options_;
  transform::DocumentEditor editor_;
};

}  // namespace freshet
