#include <freshet/cli/connectors/sql_steps/lookup_step.hpp>

#include <freshet/cli/connectors/sql_steps/sql_steps.hpp>

namespace freshet::cli {

void declare_batches(Options& add, sql::BatchOptions& batch) {
  add.count("batch_size", batch.records, 1, 100'000, "The most records in a batch [1000]");
  add.size("batch_bytes", batch.bytes, "The most bytes of records in a batch [4MiB]");
}

void AssemblyKeys::declare(Options& add) {
  add.boolean("required", options_.required, "Drop a record for which nothing is found");
  add.duration("cache_age", cache_age_, "An older answer is fetched again [1m with cache_size]");
  add.size("cache_size", cache_size_, "Of answers that each task keeps [16MiB with cache_age]");
  add.size("answer_bytes", options_.answer_bytes, "The most that is found for a batch [32MiB]");
  declare_batches(add, options_.batch);
}

Effects AssemblyKeys::effects(const std::string& into) const {
  return {.writes = {{into}}, .changes_count = options_.required, .repeatable = false};
}

sql::AssemblyOptions AssemblyKeys::options(const TransformContext& context) const {
  sql::AssemblyOptions options = options_;
  options.drops_delete = context.drops_delete;
  return options;
}

sql::CacheOptions AssemblyKeys::cache(const TransformContext& context) const {
  sql::CacheOptions cache;
  if (cache_age_ || cache_size_) cache.time = cache_age_.value_or(std::chrono::minutes{1});
  cache.bytes = cache_size_.value_or(cache.bytes);
  cache.by_version = dynamic_cast<const DatabaseSource*>(context.source.get()) != nullptr;
  return cache;
}

void LookupStep::declare(Options& add) {
  add.text("key", "FIELD", fields_.key, "The field, or fields, to look up").required();
  add.text("into", "FIELD", fields_.into, "The field that gets the answer [the key's]");
  add.parsed(
      "default", "VALUE",
      [this](const std::string& json) { fields_.otherwise = Json::parse(json); },
      "For a key that has no answer", Option::Kind::json);
  assembly_.declare(add);
}

sql::LookupFields LookupStep::fields(const TransformContext& context) const {
  sql::LookupFields fields = fields_;
  fields.into = into();
  fields.cache = assembly_.cache(context);
  return fields;
}

std::string LookupStep::into() const {
  if (!fields_.into.empty()) return fields_.into;
  if (fields_.key.size() != 1) throw ConfigError{"a key of several fields needs `into`"};
  return fields_.key.front();
}

}  // namespace freshet::cli
