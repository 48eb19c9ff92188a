#include <freshet/operators/transform/transform_bolt.hpp>

#include <format>

#include <freshet/operators/elasticsearch/bulk/tally.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet {

struct TransformBolt::Task {
  explicit Task(BoltContext& prepared)
      : context{prepared}, tally{prepared}, skipped{prepared.counter("skipped")} {}

  BoltContext& context;
  elasticsearch::Tally tally;
  Counter& skipped;
  Counter* extra_parts = nullptr;  // in the report only if a record was split
  JsonChecker checker;
  std::string part_id;
};

TransformBolt::TransformBolt(Dropped dropped) : dropped_{dropped} {}

TransformBolt::~TransformBolt() = default;

void TransformBolt::check(const BoltInputs& inputs) const {
  for (const BoltInputs::Subscription& input : inputs.subscriptions) {
    if (input.schema->fields.position("source")) continue;
    throw ConfigError{
        std::format(R"(bolt "{}" needs a document in the field "source", but "{}" emits {})",
                    inputs.bolt, input.schema->component, input.schema->fields.to_string())};
  }
}

void TransformBolt::prepare(BoltContext& context) { task_ = std::make_unique<Task>(context); }

void TransformBolt::execute(const Tuple& input, Emitter& out) {
  record_ = reader_.read(input);
  if (record_.is_delete()) return out.emit(record_.values());
  origin_ = &input.origin();
  out_ = &out;
  transform(document_of(record_.source));
}

JsonView TransformBolt::document_of(Value source) {
  JsonView document;
  if (source.kind() == Value::Kind::text || source.kind() == Value::Kind::bytes) {
    const auto checked = task_->checker.check(source.data());
    if (!checked) throw BadRecord{checked.error()};
    document = checked->json;
  } else {
    document = source.as_json();
  }
  if (document.type() == JsonView::Type::object) return document;
  throw BadRecord{
      std::format("a document must be a JSON object, but this is {}", describe(document.type()))};
}

void TransformBolt::drop() {
  if (dropped_ == Dropped::skipped) return task_->tally.count(task_->skipped, *origin_);
  // The document stays, as the sink may take the id, the routing or the index from it.
  record_.action = "delete";
  out_->emit(record_.values());
}

void TransformBolt::pass_part(JsonView document, std::size_t number) {
  Record part = record_.with_source(document);
  // Without an id, the sink tells parts apart by their origins.
  if (!part.id.is_null()) {
    part.id = task_->part_id = std::format("{}#{}", part.id.to_string(), number);
  }
  if (number > 1) {
    if (task_->extra_parts == nullptr) task_->extra_parts = &task_->context.counter("extra_parts");
    task_->tally.count(*task_->extra_parts, *origin_);
  }
  out_->emit(part.values());
}

}  // namespace freshet
