#include <freshet/cli/pipeline/steps.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/topology/function_operators.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::cli {
namespace {

bool lies_within(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) && (path.size() == outer.size() || path[outer.size()] == '.');
}

}  // namespace

bool Effects::may_change(std::string_view field) const {
  if (std::ranges::any_of(keeps, std::bind_front(lies_within, field))) return false;
  return !writes || std::ranges::any_of(*writes, [&](const std::string& written) {
    return lies_within(field, written) || lies_within(written, field);
  });
}

std::unique_ptr<Bolt> record_bolt(const TransformContext& context,
                                  std::function<std::optional<Json>(JsonView)> change) {
  auto execute = [change = std::move(change), deletes = context.drops_delete,
                  reader = RecordReader{}](const Tuple& input, Emitter& out) mutable {
    Record record = reader.read(input);
    if (record.is_delete()) return out.emit(record.values());
    if (const auto result = change(record.source.as_json())) {
      out.emit(record.with_source(*result).values());
    } else if (deletes) {
      record.action = "delete";
      out.emit(record.values());
    }
  };
  return std::make_unique<FunctionBolt<decltype(execute)>>(record_fields(), std::move(execute));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the path has parts
Json with_field(JsonView document, std::string_view path, Value value) {
  JsonObject result{document};
  const std::size_t dot = path.find('.');
  if (dot == std::string_view::npos) return Json{result.set(path, value)};
  const std::string_view head = path.substr(0, dot);
  JsonView inner = document.find(head).value_or(JsonView{});
  if (inner.is_null()) inner = JsonView::trusted("{}");
  if (inner.type() != JsonView::Type::object) {
    throw BadRecord{
        std::format("cannot set {:?}, since {:?} is {}", path, head, describe(inner.type()))};
  }
  // A member whose own name has the dots would hide the new one.
  return Json{result.remove(path).set(head, with_field(inner, path.substr(dot + 1), value))};
}

}  // namespace freshet::cli
