#include <freshet/operators/transform/fields/document_editor.hpp>

#include <algorithm>
#include <format>
#include <ranges>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::transform {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view spaces = " \t";

/// Where the name starts of the member whose value starts at `value`.
std::size_t name_start(std::string_view text, std::size_t value) {
  // Inside a string a quote follows a backslash, and the opening one never does.
  std::size_t quote = text.rfind('"', value - 1);
  do {
    quote = text.rfind('"', quote - 1);
  } while (text[quote - 1] == '\\');
  return quote;
}

}  // namespace

void require_path(std::string_view path) {
  const bool lacks_a_name =
      path.empty() || path.starts_with('.') || path.ends_with('.') || path.contains("..");
  if (lacks_a_name || !is_utf8(path)) {
    throw ConfigError{
        std::format("{:.60?} is no field: give a name, or a path such as user.name", path)};
  }
}

void DocumentEditor::set(std::string_view path, JsonView value) {
  if (const auto old = view().find(path)) {
    replace(old->text(), value.text());
  } else {
    JsonView parent = view();
    std::size_t dot = path.rfind('.');
    for (; dot != npos; dot = path.substr(0, dot).rfind('.')) {
      const auto found = view().find(path.substr(0, dot));
      if (!found) continue;
      parent = *found;
      break;
    }
    if (!parent.is_null() && parent.type() != JsonView::Type::object) {
      throw BadRecord{std::format("cannot set {:?}, since {:?} is {}", path, path.substr(0, dot),
                                  describe(parent.type()))};
    }
    add(parent, path.substr(dot + 1), value);
  }
  // Only a very long value or path can take the document past the limit of nesting.
  const bool nests = value.type() >= JsonView::Type::array;
  if ((nests ? value.text().size() / 2 : 0) + path.size() >= max_json_depth) {
    std::ignore = Json::parse(text_);
  }
}

/// `parent` is an object, or a null that becomes one.
void DocumentEditor::add(JsonView parent, std::string_view path, JsonView value) {
  const std::string_view text = parent.text();
  const bool empty = text.find_first_not_of(spaces, 1) + 1 == text.size();
  member_ = parent.is_null() ? "{" : empty ? "" : ",";
  std::size_t objects = 0;
  for (const auto name : std::views::split(path, '.')) {
    if (objects++ > 0) member_ += '{';
    json_text::append_quoted(member_, std::string_view{name});
    member_ += ':';
  }
  member_.append(value.text()).append(objects, '}');
  replace(parent.is_null() ? text : text.substr(text.size() - 1), member_);
}

void DocumentEditor::remove(std::string_view path) {
  const auto value = view().find(path);
  if (!value) return;
  const std::string_view text = text_;
  const auto at = static_cast<std::size_t>(value->text().begin() - text.begin());
  std::size_t start = text.find_last_not_of(spaces, name_start(text, at) - 1);
  std::size_t end = text.find_first_not_of(spaces, at + value->text().size());
  if (text[start] == '{') {
    ++start;
    if (text[end] == ',') ++end;
  }
  text_.erase(start, end - start);
}

void DocumentEditor::replace(std::string_view part, std::string_view with) {
  text_.replace(static_cast<std::size_t>(part.begin() - text_.data()), part.size(), with);
}

}  // namespace freshet::transform
