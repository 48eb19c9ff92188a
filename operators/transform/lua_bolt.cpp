#include <freshet/operators/transform/lua_bolt.hpp>

#include <algorithm>
#include <format>

#include <freshet/operators/transform/lua/script.hpp>

namespace freshet {

LuaBolt::LuaBolt(const LuaOptions& options)
    : TransformBolt{options.dropped},
      script_{std::make_unique<lua::Script>(options)},
      id_field_{options.id_field},
      tolerates_stale_parts_{options.tolerates_stale_parts} {}

LuaBolt::~LuaBolt() = default;

void LuaBolt::transform(JsonView document) {
  const auto [documents, is_list] = script_->run(document, record().id);
  if (documents.empty()) return drop();
  if (!is_list) return pass(documents.front());
  if (dropped() == Dropped::deleted && !tolerates_stale_parts_) {
    throw BadRecord{
        "the script returned a list, but the index mirrors the source, whose later changes and "
        "deletes would miss the parts: return one object"};
  }
  require_distinct_ids(documents);
  for (std::size_t number = 0; const JsonView part : documents) pass_part(part, ++number);
}

void LuaBolt::require_distinct_ids(std::span<const JsonView> parts) {
  if (id_field_.empty()) return;
  ids_.clear();
  for (const JsonView part : parts) {
    const JsonView id = part.find(id_field_).value_or(JsonView{});
    if (id.type() == JsonView::Type::string) ids_.push_back(id.as_text());
    if (id.type() == JsonView::Type::number) ids_.emplace_back(id.text());
  }
  std::ranges::sort(ids_);
  if (const auto twin = std::ranges::adjacent_find(ids_); twin != ids_.end()) {
    throw BadRecord{std::format(
        "two parts have {:.60?} in the id field {:?}, so one would replace the other: have the "
        "script give each its own",
        *twin, id_field_)};
  }
}

}  // namespace freshet
