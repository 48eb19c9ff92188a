#include <freshet/cli/connectors/multilang/record_shape.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/topology/errors.hpp>

namespace freshet::cli {

RecordMaker::RecordMaker(Fields fields)
    : schema_{Schema::intern({.fields = std::move(fields)})},
      has_source_{schema_.fields.position("source").has_value()} {}

Record RecordMaker::make(Values values, JsonView base) {
  Record record = reader_.read(Tuple{schema_, values.data()});
  if (!has_source_) {
    document_ = JsonObject{base};
    for (const auto& [name, value] : std::views::zip(schema_.fields, values)) {
      document_.set(name, value);
    }
    record = {.source = document_, .id = record.id};
  } else if (!record.source.is_null() || !record.is_delete()) {
    record.source = document_in(record.source);
  }
  const Value::Kind kind = record.id.kind();
  if (kind == Value::Kind::integer ||
      (kind == Value::Kind::json && record.id.as_json().type() == JsonView::Type::number)) {
    record.id = id_ = record.id.to_string();
  } else if (kind != Value::Kind::text && kind != Value::Kind::null) {
    throw BadRecord{std::format("the id is {}, but must be text or an integer", describe(kind))};
  }
  return record;
}

Value RecordMaker::document_in(Value source) {
  if (source.kind() == Value::Kind::text) {
    const auto checked = checker_.check(source.data());
    if (!checked) throw BadRecord{std::format("the source is not JSON: {}", checked.error())};
    source = checked->json;
  }
  const bool is_json = source.kind() == Value::Kind::json;
  if (is_json && source.as_json().type() == JsonView::Type::object) return source;
  throw BadRecord{
      std::format("the source is {}, but must be a JSON object or the text of one",
                  is_json ? describe(source.as_json().type()) : describe(source.kind()))};
}

TupleMaker::TupleMaker(Fields fields) : fields_{std::move(fields)} {
  for (const std::string& field : fields_) own_.push_back(record_fields().position(field));
}

Values TupleMaker::make(const Record& record) {
  const auto own_values = record.values();
  array_ = "[";
  for (const auto& [field, own] : std::views::zip(fields_, own_)) {
    Value value = own ? own_values[*own] : Value{};
    if (value.is_null() && !record.source.is_null()) {
      value = record.source.as_json().find(field).value_or(JsonView{});
    }
    if (array_.size() > 1) array_ += ',';
    append_json(array_, value);
  }
  return values_.read(JsonView::trusted(array_ += ']'));
}

void describe_record(const Tuple& record, DeadLetter& letter) {
  const std::vector<Value> values = record.values();
  if (std::ranges::all_of(values | std::views::drop(1), &Value::is_null)) {
    return letter.set_original(values.front().data());
  }
  JsonObject whole;
  for (const auto& [name, value] : std::views::zip(record.fields(), values)) {
    if (!value.is_null()) whole.add(name, value);
  }
  letter.set_original(whole.text());
  forbid_retry(letter);
}

void forbid_retry(DeadLetter& letter) { letter.retry = Json::parse(R"({"job":"tuple"})"); }

}  // namespace freshet::cli
