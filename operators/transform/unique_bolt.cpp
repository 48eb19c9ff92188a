#include <freshet/operators/transform/unique_bolt.hpp>

#include <algorithm>
#include <ranges>
#include <span>

namespace freshet {
namespace {

using Type = JsonView::Type;

/// Each level reads its text again, so what lies deeper is compared as it is spelled.
constexpr std::size_t deepest_by_value = 16;

}  // namespace

void UniqueBolt::transform(JsonView document) {
  splice_.start(document);
  fields_.find(document, [this](JsonView value, std::size_t /*position*/) {
    if (value.type() == Type::array) remove_repeats(value);
  });
  pass(splice_.finish());
}

void UniqueBolt::remove_repeats(JsonView array) {
  elements_.clear();
  members_.clear();
  keys_.clear();
  for (json_text::Children element{array.text()}; element.next();) {
    const JsonView whole = JsonView::trusted(element.value());
    const JsonView part = by_.empty() ? JsonView{} : whole.find(by_).value_or(JsonView{});
    const std::size_t start = keys_.size();
    if (!part.is_null()) keys_ += '.';
    append_key(part.is_null() ? whole : part, 0);
    elements_.push_back(
        {.text = whole.text(), .key_start = start, .key_size = keys_.size() - start});
  }

  const auto key = [this](const Element& element) {
    return std::string_view{keys_}.substr(element.key_start, element.key_size);
  };
  std::ranges::sort(elements_, {}, [&](const Element& element) {
    return std::pair{key(element), element.key_start};
  });
  const auto repeats = std::ranges::unique(elements_, {}, key);
  if (repeats.empty()) return;
  elements_.erase(repeats.begin(), repeats.end());
  std::ranges::sort(elements_, {}, &Element::key_start);

  std::string& out = splice_.replace(array.text()) += '[';
  for (const Element& element : elements_) out.append(element.text) += ',';
  out.back() = ']';
}

void UniqueBolt::append_key(JsonView value, std::size_t depth) {
  const Type type = value.type();
  if (type == Type::number) {
    number_.read(value.text());
    number_.append_key(keys_);
  } else if (const auto text =
                 type == Type::string ? strings_.try_read(value.text()) : std::nullopt) {
    json_text::append_quoted(keys_, *text);
  } else if (type < Type::array || depth == deepest_by_value) {
    keys_ += value.text();
  } else {
    const std::size_t first = members_.size();
    for (json_text::Children child{value.text()}; child.next();) {
      members_.emplace_back(child.quoted_name(), child.value());
    }
    if (type == Type::object) std::ranges::sort(std::span{members_}.subspan(first));
    keys_ += value.text().front();
    for (const std::size_t at : std::views::iota(first, members_.size())) {
      keys_ += members_[at].first;
      append_key(JsonView::trusted(members_[at].second), depth + 1);
      keys_ += ',';
    }
    keys_ += value.text().back();
    members_.resize(first);
  }
}

}  // namespace freshet
