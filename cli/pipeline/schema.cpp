#include <freshet/cli/pipeline/common_keys.hpp>
#include <freshet/cli/pipeline/outline.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::cli {
namespace {

/// Blocks can hold blocks of their own kind without end. Deeper ones may be any object.
constexpr int deepest_block = 3;

JsonObject parsed(std::string_view text) { return JsonObject{Json::parse(text)}; }

JsonObject reference(std::string_view name) {
  return JsonObject{}.add("$ref", std::string{"#/definitions/"}.append(name));
}

JsonArray one_or_list(JsonView one) {
  return JsonArray{}.add(one).add(JsonObject{}.add("type", "array").add("items", one));
}

JsonObject block_schema(const Options& options, JsonObject properties, JsonArray required,
                        int depth);

// NOLINTBEGIN(misc-no-recursion): at most `deepest_block` deep
/// A string is allowed for every scalar, since it may be a variable.
JsonObject one_value(const Option& option, int depth) {
  switch (option.kind) {
    case Option::Kind::json:
      return {};
    case Option::Kind::source:
      return JsonObject{}.add("allOf", JsonArray{}.add(reference("source")));
    case Option::Kind::block: {
      if (depth == deepest_block) return parsed(R"({"type":"object"})");
      Options inner;
      option.declare_block(inner);
      return block_schema(inner, {}, {}, depth + 1);
    }
    case Option::Kind::boolean:
      return parsed(R"({"type":["boolean","string"]})");
    case Option::Kind::count:
      return parsed(R"({"type":["integer","string"]})");
    default:
      return parsed(R"({"type":["string","number","boolean"]})");
  }
}

JsonObject block_schema(const Options& options, JsonObject properties, JsonArray required,
                        int depth) {
  for (const Option& option : options.all()) {
    JsonObject value = one_value(option, depth);
    if (option.shape != Option::Shape::one) {
      JsonArray shapes = one_or_list(value);
      if (option.shape == Option::Shape::pairs) {
        shapes.add(JsonObject{}.add("type", "object").add("additionalProperties", value));
      }
      value = JsonObject{}.add("anyOf", shapes);
    }
    properties.set(option.key, value.add("description", option.help));
    if (option.is_required) required.add(option.key);
  }
  return parsed(R"({"type":"object","additionalProperties":false})")
      .add("properties", properties)
      .add("required", required);
}
// NOLINTEND(misc-no-recursion)

JsonObject with_type(JsonView type) {
  return JsonObject{}
      .add("properties", JsonObject{}.add("type", type))
      .add("required", JsonArray{}.add("type"));
}

template <class Role>
JsonObject role_schema(const Registry::Types<Role>& types) {
  JsonArray names;
  JsonArray cases;
  for (const auto& [name, make] : types) {
    const auto step = make();
    std::optional<std::size_t> worker;
    Options options;
    declare_step(options, *step, worker);
    names.add(name);
    cases.add(JsonObject{}
                  .add("if", with_type(JsonObject{}.add("const", name)))
                  .add("then", block_schema(options, parsed(R"({"type":{}})"), {}, 0)));
  }
  const JsonArray name_or_variable = JsonArray{}
                                         .add(JsonObject{}.add("enum", names))
                                         .add(parsed(R"({"type":"string","pattern":"\\$\\{"})"));
  return with_type(JsonObject{}.add("anyOf", name_or_variable))
      .add("type", "object")
      .add("allOf", cases);
}

}  // namespace

std::string pipeline_schema(const Registry& registry) {
  const CommonKeys keys{registry};
  JsonObject parts;
  parts.add("elasticsearch", block_schema(keys.cluster, {}, {}, 0))
      .add("source", reference("source"))
      .add("transforms",
           JsonObject{}.add("anyOf",
                            one_or_list(reference("transform")).add(parsed(R"({"type":"null"})"))))
      .add("sink", reference("sink"));
  return block_schema(keys.top, parts, JsonArray{}.add("source").add("sink"), 0)
      .add("$schema", "http://json-schema.org/draft-07/schema#")
      .add("title", "Freshet pipeline")
      .add("definitions", JsonObject{}
                              .add("source", role_schema(registry.sources))
                              .add("transform", role_schema(registry.transforms))
                              .add("sink", role_schema(registry.sinks)))
      .text();
}

}  // namespace freshet::cli
