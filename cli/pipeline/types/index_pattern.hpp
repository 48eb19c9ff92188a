#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/json/json.hpp>

namespace freshet::cli {

/// An index name that depends on the record, such as `logs-{service}-{time:%Y.%m.%d}`.
class IndexPattern {
 public:
  static bool is_pattern(std::string_view text) { return text.contains('{'); }

  /// Throws `ConfigError`.
  explicit IndexPattern(std::string_view text);

  /// Values are put in lower case, and times in UTC. Throws `BadRecord` if a field is missing or
  /// gives no safe name.
  void name_of(JsonView document, std::string& name) const;

 private:
  struct Part {
    std::string before;
    std::string field;
    std::string time_format;  // for `std::format`; empty unless the field is a time
  };

  std::vector<Part> parts_;
  std::string end_;
};

}  // namespace freshet::cli
