#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include <freshet/topology/tuple.hpp>

namespace freshet::multilang {

/// Turns JSON into the values of a tuple. What no other kind holds exactly stays JSON: objects,
/// arrays, numbers with more digits than 64 bits have, and strings with half a surrogate pair.
class ValueReader {
 public:
  /// The result borrows from `array` and from this reader, until its next call. Throws `BadRecord`
  /// for anything but an array.
  Values read(JsonView array);

 private:
  Value read_string(JsonView string);

  std::vector<Value> values_;
  std::deque<std::string> unescaped_;
};

/// How objects and arrays travel.
enum class Nested : std::uint8_t {
  as_json,
  /// As strings. Storm then neither reprints their numbers, nor needs a serializer for them.
  as_text,
};

/// Appends a JSON array. Throws `BadRecord` for a value that JSON cannot hold.
void append_values(std::string& out, Values values, Nested nested);

/// Names a tuple by what it holds. It is never zero.
RecordKey key_of_content(Values values, std::uint64_t seed = 0);

}  // namespace freshet::multilang
