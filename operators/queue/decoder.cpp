#include <freshet/operators/queue/decoder.hpp>

#include <charconv>
#include <cstdint>
#include <format>

#include <freshet/operators/queue/message.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::queue {
namespace {

std::int64_t version_in(std::string_view digits) {
  std::int64_t version = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), version);
  if (error == std::errc{} && end == digits.end() && version >= 0) return version;
  throw BadRecord{std::format("the version must be a whole number from 0 to 2^63 - 1, not {:?}",
                              digits.substr(0, 40))};
}

std::string_view without_quotes(JsonView value) {
  const std::string_view text = value.text();
  return value.type() == JsonView::Type::string ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::expected<Record, std::string> Decoder::decode(const Received& message) {
  try {
    return record_of(message);
  } catch (const BadRecord& fault) {
    return std::unexpected{fault.what()};
  }
}

Record Decoder::record_of(const Received& message) {
  Record record;
  if (message.is_delete) record.action = "delete";
  if (!message.is_delete || !message.body.empty()) {
    if (message.body.empty()) throw BadRecord{"the message is empty, but must be a JSON object"};
    const auto checked = checker_.check(message.body, options_.id_field);
    if (!checked) throw BadRecord{"the message is not JSON: " + checked.error()};
    if (!checked->is_object()) {
      throw BadRecord{std::format("the message must be a JSON object, but is {}",
                                  describe(checked->json.type()))};
    }
    record.source = checked->json;
    if (checked->member && !checked->member->is_null()) record.id = id_in(*checked->member);
  }
  if (record.id.is_null() && !message.id.empty()) {
    if (is_utf8(message.id)) {
      record.id = message.id;
    } else if (options_.needs_ids) {
      throw BadRecord{"the message's key or id is not UTF-8 text: name an id_field"};
    }
  }
  record.version = version_of(message, record.source);
  return record;
}

/// A number keeps its spelling.
Value Decoder::id_in(JsonView member) {
  const JsonView::Type type = member.type();
  const std::string_view text = without_quotes(member);
  if ((type != JsonView::Type::string && type != JsonView::Type::number) || text.empty()) {
    throw BadRecord{std::format("the id field {:?} must be a string or a number, but is {}",
                                options_.id_field, text.empty() ? "empty" : describe(type))};
  }
  if (!text.contains('\\')) return text;
  unescaped_id_ = member.as_text();
  return unescaped_id_;
}

Value Decoder::version_of(const Received& message, Value source) const {
  const std::string& field = options_.version_field;
  if (!field.empty() && !source.is_null()) {
    if (const auto member = source.as_json().find(field))
      return version_in(without_quotes(*member));
  }
  if (!message.version.empty()) return version_in(message.version);
  if (field.empty() || !options_.reads_documents()) return {};
  throw BadRecord{std::format("the message has no version: neither the field {:?} nor a header {}",
                              field, queue_version_name)};
}

}  // namespace freshet::queue
