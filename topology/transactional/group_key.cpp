#include <freshet/topology/transactional/group_key.hpp>

#include <format>
#include <memory>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::transactional {
namespace {

[[noreturn]] void refuse(std::string_view field, std::string_view found) {
  throw BadRecord{
      std::format(R"(the key "{}" must be text, a number or a boolean, not {})", field, found)};
}

}  // namespace

GroupKey::GroupKey(const Fields& input, Fields key) : key_{std::move(key)} {
  for (const std::string& field : key_) {
    positions_.push_back(input.position(field).value_or(input.size()));
  }
}

std::string_view GroupKey::of(const Tuple& tuple) {
  if (key_.empty()) return "all";
  if (key_.size() == 1) return spell(tuple, 0);
  joined_.clear();
  for (std::size_t part = 0; part < key_.size(); ++part) {
    joined_ += part == 0 ? '[' : ',';
    append_json(joined_, spell(tuple, part));
  }
  return joined_ += ']';
}

std::string_view GroupKey::spell(const Tuple& tuple, std::size_t part) {
  const Value value = tuple[positions_[part]];
  if (value.is_null()) refuse(key_[part], "null or missing");
  if (value.kind() == Value::Kind::bytes) refuse(key_[part], "bytes");
  if (value.kind() == Value::Kind::text) {
    if (!is_utf8(value.data())) refuse(key_[part], "bytes that are not UTF-8");
    return value.data();
  }
  if (value.kind() != Value::Kind::json) {
    part_.clear();
    append_json(part_, value);
    return part_;
  }
  const JsonView json = value.as_json();
  const std::string_view text = json.text();
  if (json.type() == JsonView::Type::number || json.type() == JsonView::Type::boolean) return text;
  if (json.type() != JsonView::Type::string) refuse(key_[part], describe(json.type()));
  if (!text.contains('\\')) return text.substr(1, text.size() - 2);
  return part_ = json.as_text();
}

Grouping GroupKey::grouping() const {
  return {.kind = Grouping::Kind::custom,
          .make_custom = [key = *this] { return std::make_unique<GroupKey>(key); },
          .keyed = true};
}

void GroupKey::choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) {
  try {
    chosen.push_back(Value{of(tuple)}.hash() % tasks);
  } catch (const BadRecord&) {
    chosen.push_back(0);  // so that its fate is the same at any parallelism
  }
}

}  // namespace freshet::transactional
