#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include <freshet/topology/json/json.hpp>
#include <freshet/topology/tuple.hpp>

namespace freshet {

/// The running value of one aggregate for one key: nothing yet, an integer, a real, or other JSON.
using Total = std::variant<std::monostate, std::int64_t, double, Json>;

/// One member of a key's document.
struct Aggregate {
  /// Dots nest it: "sum.cents" is stored as `{"sum": {"cents": 1250}}`.
  std::string name;
  /// The fields that `fold` reads.
  Fields inputs;
  /// The total after one more tuple. A key's tuples come in the order of their source, so where
  /// batches end has no bearing on the result. After `BadRecord` the tuple counts for no aggregate.
  std::function<Total(const Total& total, const Tuple& tuple)> fold;
};

// These read numbers, also from JSON values, and pass over nulls. Integers stay exact: a record
// that would take a sum out of 64 bits becomes a dead letter. The first real makes a sum a double.

Aggregate count(std::string name = "count");
/// The names default to "sum.FIELD", "min.FIELD" and "max.FIELD".
Aggregate sum(const std::string& field, std::string name = {});
Aggregate min(const std::string& field, const std::string& name = {});
Aggregate max(const std::string& field, const std::string& name = {});

/// Trident's combiner: `init` makes a total of one tuple, and `combine` one of two, the older
/// first.
Aggregate combiner(std::string name, Fields inputs, std::function<Total(const Tuple&)> init,
                   std::function<Total(const Total&, const Total&)> combine);

}  // namespace freshet
