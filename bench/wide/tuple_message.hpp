#pragma once

#include <string_view>

/// A multilang tuple on one line, whose first member is `id` and whose last is `tuple`.
struct TupleMessage {
  explicit TupleMessage(std::string_view line)
      : id{line.substr(0, line.find(',')).substr(std::string_view{R"({"id":)"}.size())},
        values{line.substr(line.find('[') + 1)} {
    values.remove_suffix(std::string_view{"]}"}.size());
  }

  std::string_view id;      ///< As JSON.
  std::string_view values;  ///< Without their brackets. A heartbeat has none.
};
