#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>

#include <algorithm>
#include <format>

#include <freshet/operators/elasticsearch/lookup/lookup_task.hpp>

namespace freshet {

void DefaultElasticsearchGetRequest::check(const Schema& input) const {
  const auto require = [&](std::string_view field) {
    if (input.fields.position(field)) return;
    throw ConfigError{std::format(
        R"(DefaultElasticsearchGetRequest needs the field "{}", but "{}" emits {}: emit that )"
        R"(field, or name the index and the id's field: {{"customers", "customer_id"}})",
        field, input.component, input.fields.to_string())};
  };
  require(id_field_);
  if (index_.empty()) require("index");
}

void DefaultEsLookupResultOutput::to_values(const Tuple& /*input*/, const EsLookupResult& result,
                                            EsRows& rows) const {
  const auto or_null = [](std::string_view text) { return text.empty() ? Value{} : Value{text}; };
  rows.emit({or_null(result.index), or_null(result.type), or_null(result.id),
             result.found ? Value{result.source} : Value{}});
}

EsLookupBolt::EsLookupBolt(EsConfig config, EsLookupOptions options,
                           std::unique_ptr<ElasticsearchGetRequest> request,
                           std::unique_ptr<EsLookupResultOutput> output)
    : config_{std::move(config)},
      options_{std::move(options)},
      request_{std::move(request)},
      output_{std::move(output)} {}

EsLookupBolt::~EsLookupBolt() = default;

BoltDeclaration EsLookupBolt::declare() const { return {.fields = output_->fields()}; }

void EsLookupBolt::check(const BoltInputs& inputs) const {
  elasticsearch::check_options(options_.query, request_->fixed_index());
  if (options_.cache_age.count() <= 0) {
    throw ConfigError{"cache_age must be more than zero; a cache_bytes of 0 turns the cache off"};
  }
  const auto is_no_name = [](const std::string& name) {
    return name.empty() || name.contains(',');
  };
  if (std::ranges::any_of(options_.source_fields, is_no_name)) {
    throw ConfigError{"each of source_fields must be one name, without a comma"};
  }
  for (const BoltInputs::Subscription& input : inputs.subscriptions) request_->check(*input.schema);
}

void EsLookupBolt::prepare(BoltContext& context) {
  task_ =
      std::make_unique<elasticsearch::LookupTask>(config_, options_, *request_, *output_, context);
}

void EsLookupBolt::execute(const Tuple& input, Emitter& out) { task_->execute(input, out); }
void EsLookupBolt::idle(Emitter& /*out*/) { task_->idle(); }
void EsLookupBolt::flush(Emitter& /*out*/) { task_->flush(); }
void EsLookupBolt::rewound() { task_->rewound(); }

}  // namespace freshet
