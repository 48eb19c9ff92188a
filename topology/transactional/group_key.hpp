#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/grouping.hpp>

namespace freshet::transactional {

/// Spells the key of a stream's tuples: one field as its text, several as a JSON array of their
/// texts, and none as "all".
class GroupKey final : public CustomGrouping {
 public:
  /// Each of `key` is among `input`.
  GroupKey(const Fields& input, Fields key);

  /// Valid until the next call, and while `tuple` is. Throws `BadRecord` if it has no key.
  std::string_view of(const Tuple& tuple);

  [[nodiscard]] Grouping grouping() const;
  void choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) override;

 private:
  std::string_view spell(const Tuple& tuple, std::size_t part);

  Fields key_;
  std::vector<std::size_t> positions_;
  std::string part_;
  std::string joined_;
};

}  // namespace freshet::transactional
