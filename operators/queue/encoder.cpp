#include <freshet/operators/queue/encoder.hpp>

#include <format>

namespace freshet::queue {
namespace {

/// Text as it is, and a number by its digits.
std::string_view spell(Value value, std::string& scratch) {
  if (value.is_null() || value.kind() == Value::Kind::text) return value.data();
  const bool quoted = value.kind() == Value::Kind::json && value.data().starts_with('"');
  if (quoted) return scratch = value.as_json().as_text();
  const bool is_number =
      value.kind() == Value::Kind::integer ||
      (value.kind() == Value::Kind::json && value.as_json().type() == JsonView::Type::number);
  if (!is_number) throw BadRecord{"an id or a version must be text or an integer"};
  return scratch = value.to_string();
}

}  // namespace

Encoder::Encoder(const QueueBoltOptions& options)
    : picks_id_{!options.id_field.empty()},
      fields_{{.id_field = options.id_field, .version_field = options.version_field}} {}

QueueMessage Encoder::encode(const Tuple& tuple) {
  const Record record = records_.read(tuple);
  if (!record.action.is_null() && !record.is_delete() && record.action != Value{"index"}) {
    throw BadRecord{std::format(
        "a queue carries documents and deletes, not the action {:?}: set that where it is read",
        record.action.to_string())};
  }
  if (!record.source.is_null() && !record.source.borrows()) {
    throw BadRecord{
        std::format("the source must be a JSON object, not {}", describe(record.source.kind()))};
  }
  // A message is read here just as its consumer will read it.
  const auto read = fields_.decode({
      .body = record.source.data(),
      .id = picks_id_ && !record.is_delete() ? "" : spell(record.id, id_),
      .is_delete = record.is_delete(),
      .version = spell(record.version, version_),
  });
  if (!read) throw BadRecord{read.error()};
  if (read->id.is_null() && (picks_id_ || record.is_delete())) {
    throw BadRecord{record.is_delete() ? "a delete needs an id" : "the id field is missing"};
  }
  QueueMessage message{
      .document = read->source.data(), .id = read->id.data(), .is_delete = record.is_delete()};
  if (!read->version.is_null()) message.version = read->version.as_integer();
  return message;
}

}  // namespace freshet::queue
