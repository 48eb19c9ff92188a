#pragma once

#include <cstddef>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <freshet/operators/sql/lookup.hpp>

namespace freshet::sql {

/// The keys that the documents or rows of a batch ask for, each key once, and who asked for which.
class Questions {
 public:
  /// Notes the next asker's key, which has these parts. Throws `BadRecord` if one is no scalar,
  /// except that an only part may be an array of scalars.
  void ask(std::span<const JsonView> parts);

  [[nodiscard]] std::span<const JsonView> keys() const { return keys_; }

  /// Whether `answers`, which are for `keys()`, hold anything for the asker.
  [[nodiscard]] bool is_answered(std::size_t asker, const Answers& answers) const;
  /// A key without an answer gives `otherwise`, or else itself. The result may borrow from `room`.
  JsonView answer(std::size_t asker, const Answers& answers, std::optional<JsonView> otherwise,
                  std::string& room) const;

 private:
  struct Asker {
    std::size_t first;  // in `asked_`
    std::size_t count;
    bool is_array;
  };

  static constexpr std::size_t null_key = SIZE_MAX;

  void add(std::string_view key);
  [[nodiscard]] std::span<const std::size_t> keys_of(std::size_t asker) const;

  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string_view, std::size_t> positions_{&memory_};
  std::vector<JsonView> keys_;
  std::vector<std::size_t> asked_;  // positions in `keys_`
  std::vector<Asker> askers_;
  std::string composite_;
};

}  // namespace freshet::sql
