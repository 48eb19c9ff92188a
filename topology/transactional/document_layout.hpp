#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/tuple.hpp>

namespace freshet::transactional {

/// The shape of a JSON object whose members are named by dotted paths.
class DocumentLayout {
 public:
  /// Throws `ConfigError` if two paths clash, or one has an empty part.
  explicit DocumentLayout(const Fields& paths);

  /// `append` adds the JSON for the path at a position.
  [[nodiscard]] std::string render(
      const std::function<void(std::string& out, std::size_t position)>& append) const;

 private:
  struct Member {
    std::string_view path;  // what is left of it
    std::size_t position;
  };
  struct Slot {
    std::string before;
    std::size_t position;
  };

  void add_object(std::vector<Member> members, const Fields& paths);

  std::vector<Slot> slots_;
  std::string tail_;
};

}  // namespace freshet::transactional
