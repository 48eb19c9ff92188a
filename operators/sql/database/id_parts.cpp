#include <freshet/operators/sql/database/id_parts.hpp>

namespace freshet::sql {

std::optional<std::vector<std::string>> parts_of(std::string_view id, std::size_t columns) {
  if (columns == 1) return std::vector{std::string{id}};
  std::vector<std::string> parts(1);
  while (!id.empty()) {
    const bool escaped = id.starts_with("%3A") || id.starts_with("%25");
    if (escaped) {
      parts.back() += id[1] == '3' ? ':' : '%';
    } else if (id.front() == ':') {
      parts.emplace_back();
    } else {
      parts.back() += id.front();
    }
    id.remove_prefix(escaped ? 3 : 1);
  }
  if (parts.size() != columns) return std::nullopt;
  return parts;
}

}  // namespace freshet::sql
