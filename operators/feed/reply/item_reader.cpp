#include <freshet/operators/feed/reply/item_reader.hpp>

#include <algorithm>
#include <format>
#include <functional>

#include <freshet/operators/feed/cursor.hpp>
#include <freshet/operators/feed/reply/value_scan.hpp>
#include <freshet/operators/file/json/json_documents.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::feed {
namespace {

using Kind = file::Record::Kind;
using Type = JsonView::Type;

bool is_part_of(std::string_view part, std::string_view text) {
  return std::greater_equal{}(part.begin(), text.begin()) &&
         std::less_equal{}(part.end(), text.end());
}

/// A boolean or a number stands for its spelling.
bool is_among(JsonView value, const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return value.type() == Type::string ? json_text::spells(value.text(), word)
                                        : value.text() == word;
  });
}

JsonView or_else_in(JsonView value, JsonView document, std::string_view field) {
  return value.is_null() ? document.find(field).value_or(JsonView{}) : value;
}

std::string action_field_of(const FeedLayout& layout) {
  return layout.action_field.empty() && !layout.document.empty() ? "action" : layout.action_field;
}

}  // namespace

ItemReader::ItemReader(const FeedLayout& layout)
    : layout_{layout}, action_field_{action_field_of(layout)} {}

void ItemReader::read(std::string_view text, file::Block& block) {
  const Record record = understand(text, block);
  add(record ? *record
             : file::Record{.kind = Kind::broken, .text = text, .note = block.keep(record.error())},
      text, block);
}

void ItemReader::refuse(std::string_view start, std::string_view reason, file::Block& block) {
  add({.kind = Kind::oversized, .text = block.keep(start), .note = block.keep(reason)}, start,
      block);
}

void ItemReader::add(file::Record record, std::string_view text, file::Block& block) {
  // Neither its page nor its place there names an item, since the next round may move it.
  record.key = {.high = Value{text}.hash(), .low = Value{record.note}.hash(text.size())};
  record.line = ++count_;
  digest_ = (digest_ * 31) + record.key.high;
  block.records.push_back(record);
}

std::expected<CheckedJson, std::string> ItemReader::check(std::string_view text) {
  const std::string& member = layout_.document.empty() ? layout_.id_field : layout_.document;
  if (auto checked = checker_.check(text, member)) return checked;
  repaired_ = without_trailing_commas(text);
  return checker_.check(repaired_, member).transform_error([&](const std::string& error) {
    return is_utf8(text) ? error : error + "; name the feed's encoding with encoding";
  });
}

ItemReader::Record ItemReader::understand(std::string_view text, file::Block& block) {
  const auto checked = check(text);
  if (!checked) return std::unexpected{checked.error()};
  if (!checked->is_object()) {
    return std::unexpected{std::format("an item must be a JSON object, but this is {}",
                                       describe(checked->json.type()))};
  }
  const Item item = split(*checked);
  if (layout_.cursor_from == CursorFrom::highest_item) note_cursor(item, block);

  const auto kind = kind_of(item);
  if (!kind) return std::unexpected{kind.error()};
  const bool has_document = item.document.type() == Type::object;
  if (!has_document && kind == Kind::document) {
    return std::unexpected{
        std::format("the item has no object at {:?}, which document names", layout_.document)};
  }

  const JsonView id = or_else_in(item.id, item.document, layout_.id_field);
  const auto lasting = [&](JsonView part) {
    return is_part_of(part.text(), text) ? part : JsonView::trusted(block.keep(part.text()));
  };
  const auto id_text = file::id_text(lasting(id), block);
  if (!id_text) {
    return std::unexpected{std::format("the id field {:?} is {}", layout_.id_field,
                                       id.is_null() ? "missing" : id_text.error())};
  }
  return file::Record{.kind = *kind,
                      .text = has_document ? lasting(item.document).text() : std::string_view{},
                      .note = *id_text};
}

ItemReader::Item ItemReader::split(const CheckedJson& checked) {
  const JsonView whole = checked.json;
  const JsonView member = checked.member.value_or(JsonView{});
  if (layout_.document.empty()) {
    Item item{.whole = whole, .rest = whole, .document = whole, .id = member};
    item.action = in_item(item, action_field_);
    return item;
  }
  const auto looked_up = [&](Item item) {
    item.action = in_item(item, action_field_);
    item.id = in_item(item, layout_.id_field);
    return item;
  };
  if (!checked.member) return looked_up({.whole = whole, .rest = whole});

  const std::string_view before{whole.text().begin(), member.text().begin()};
  const std::string_view after{member.text().end(), whole.text().end()};
  // Most items differ from the last one in their document alone.
  if (rest_.size() == before.size() + 1 + after.size() && rest_.starts_with(before) &&
      rest_.ends_with(after) && !may_be_inside(action_field_) && !may_be_inside(layout_.id_field)) {
    last_.whole = whole;
    last_.document = member;
    return last_;
  }
  rest_.assign(before).append(1, '0').append(after);
  return last_ = looked_up({.whole = whole, .rest = JsonView::trusted(rest_), .document = member});
}

JsonView ItemReader::in_item(const Item& item, std::string_view field) const {
  if (field.empty()) return {};
  return (may_be_inside(field) ? item.whole : item.rest).find(field).value_or(JsonView{});
}

std::expected<Kind, std::string> ItemReader::kind_of(const Item& item) const {
  const JsonView action = item.action;
  if (action.is_null() || is_among(action, layout_.index_actions)) return Kind::document;
  if (is_among(action, layout_.delete_actions)) return deletion;
  return std::unexpected{
      std::format("the action {:.40} is in neither index_actions {} nor delete_actions {}",
                  action.text(), layout_.index_actions, layout_.delete_actions)};
}

void ItemReader::note_cursor(const Item& item, file::Block& block) {
  const JsonView value = or_else_in(in_item(item, layout_.cursor), item.document, layout_.cursor);
  if (value.is_null()) return;
  const auto cursor = file::id_text(value, block);
  if (cursor && (highest_cursor_.empty() || is_higher_cursor(*cursor, highest_cursor_))) {
    highest_cursor_ = *cursor;
  }
}

std::string spell_item(const FeedLayout& layout, std::string_view document, std::string_view id,
                       bool deletes) {
  if (layout.document.empty()) return std::string{document};
  // A name with dots in it is found as a path is.
  JsonObject item;
  if (deletes) item.add(action_field_of(layout), layout.delete_actions.front());
  item.add(layout.id_field, id);
  if (!document.empty()) item.add(layout.document, JsonView::trusted(document));
  return item.text();
}

}  // namespace freshet::feed
