#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <freshet/operators/transform/fields/document_editor.hpp>
#include <freshet/operators/transform/regex.hpp>
#include <freshet/operators/transform/transform_bolt.hpp>
#include <freshet/topology/json/json_unquoting.hpp>

namespace freshet {

struct RegexOptions {
  enum class Otherwise : std::uint8_t { reject, keep, drop };

  std::string field = "message";
  /// In RE2's syntax. It may match anywhere, unless `^` or `$` ties it to an end.
  std::string pattern;
  /// The object that gets the new fields. By default the document itself.
  std::string into;
  /// For a record whose field is missing, is no text, or does not match.
  Otherwise otherwise = Otherwise::reject;
  Dropped dropped = Dropped::skipped;
};

/// Sets a field to the text of each named group. A group that took no part sets nothing.
class RegexBolt final : public TransformBolt {
 public:
  explicit RegexBolt(RegexOptions options);

  /// The fields that it may set.
  [[nodiscard]] std::vector<std::string> targets() const;

 private:
  void transform(JsonView document) override;

  RegexOptions options_;
  transform::Regex regex_;
  std::vector<transform::Regex::Group> groups_;  // named by their whole paths
  transform::DocumentEditor editor_;
  Unquoter strings_;
  std::string value_;
};

}  // namespace freshet
