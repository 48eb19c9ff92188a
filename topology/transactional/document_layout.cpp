#include <freshet/topology/transactional/document_layout.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::transactional {
namespace {
std::string_view head_of(std::string_view path) { return path.substr(0, path.find('.')); }
}  // namespace

DocumentLayout::DocumentLayout(const Fields& paths) {
  std::vector<Member> members;
  for (const std::string& path : paths)
    members.push_back({.path = path, .position = members.size()});
  add_object(std::move(members), paths);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a path has parts
void DocumentLayout::add_object(std::vector<Member> members, const Fields& paths) {
  for (char separator = '{'; !members.empty(); separator = ',') {
    const Member first = members.front();
    const std::string_view name = head_of(first.path);
    if (name.empty()) {
      throw ConfigError{
          std::format(R"("{}" cannot name a member: it has an empty part)", paths[first.position])};
    }
    const auto others = std::ranges::stable_partition(
        members, [&](const Member& member) { return head_of(member.path) == name; });
    std::vector<Member> inner{members.begin(), others.begin()};
    members.erase(members.begin(), others.begin());

    tail_ += separator;
    append_json(tail_, name);
    tail_ += ':';
    if (inner.size() == 1 && first.path == name) {
      slots_.push_back({.before = std::exchange(tail_, {}), .position = first.position});
      continue;
    }
    for (Member& member : inner) {
      if (member.path == name) {
        throw ConfigError{std::format(
            R"(two members of the document would be named "{}": rename a key or an aggregate)",
            paths[member.position])};
      }
      member.path.remove_prefix(name.size() + 1);
    }
    add_object(std::move(inner), paths);
  }
  tail_ += '}';
}

std::string DocumentLayout::render(
    const std::function<void(std::string&, std::size_t)>& append) const {
  std::string text;
  for (const Slot& slot : slots_) {
    text += slot.before;
    append(text, slot.position);
  }
  return text + tail_;
}

}  // namespace freshet::transactional
