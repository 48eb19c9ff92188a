#include <freshet/operators/elasticsearch/es_state.hpp>

#include <format>

#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/bulk/order_rules.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/operators/elasticsearch/state/checkpoint_index.hpp>
#include <freshet/operators/elasticsearch/state/document_writes.hpp>
#include <freshet/operators/elasticsearch/state/keyed_documents.hpp>
#include <freshet/topology/wait_out.hpp>

namespace freshet {

using namespace elasticsearch;

namespace {

constexpr std::size_t longest_key = 512;

std::unique_ptr<EsTransport> transport_for(const EsConfig& config, const EsStateOptions& options) {
  return options.writes.transport ? options.writes.transport() : std::make_unique<EsClient>(config);
}

std::string one_index_of(const EsTupleMapper& mapper) {
  std::string index = mapper.fixed_index();
  if (index.empty()) {
    throw ConfigError{"aggregates and queries need one index: give EsStateFactory its name"};
  }
  return index;
}

}  // namespace

EsStateFactory::EsStateFactory(EsConfig config, std::string index, EsStateOptions options)
    : EsStateFactory{std::move(config), DefaultEsTupleMapper{std::move(index)},
                     std::move(options)} {}

EsStateFactory::EsStateFactory(EsConfig config, EsStateOptions options, MapperFactory make_mapper)
    : config_{std::move(config)},
      options_{std::move(options)},
      make_mapper_{std::move(make_mapper)} {}

std::string EsStateFactory::name() const {
  const std::string index = make_mapper_()->fixed_index();
  return index.empty() ? "the mapper's indices" : index;
}

Grouping EsStateFactory::grouping() const { return by_document(make_mapper_); }

void EsStateFactory::check(const StateUse& use) const {
  // The bolt's checks hold for the options and the index's name in any use.
  const std::unique_ptr<EsTupleMapper> mapper = make_mapper_();
  EsIndexBolt{config_, DefaultEsTupleMapper{mapper->fixed_index()}, options_.writes}.check({});
  if (const auto fault = index_name_fault(options_.progress_index)) throw ConfigError{*fault};
  if (use.kind == StateUse::Kind::persist) {
    mapper->check(*use.input);
  } else {
    one_index_of(*mapper);
  }
}

std::unique_ptr<State> EsStateFactory::make_state(TaskContext& context, const StateUse& use) {
  return std::make_unique<EsState>(*this, context, use);
}

std::optional<std::string> EsStateFactory::identity(TaskContext& context) {
  const std::string index = make_mapper_()->fixed_index();
  if (index.empty()) return "";
  if (!transport_) transport_ = transport_for(config_, options_);
  EsTarget target = identify_target(*transport_, index, context.abort_token());
  if (target.kind == EsTarget::Kind::missing) return std::nullopt;
  return std::move(target.uuid);
}

std::shared_ptr<CheckpointStore> EsStateFactory::progress_store(TaskContext& context) {
  return std::make_shared<CheckpointIndex>(
      transport_for(config_, options_),
      EsCheckpointOptions{.index = options_.progress_index, .stop = context.abort_token()});
}

/// Each half connects when it is first needed.
class EsState::Impl {
 public:
  Impl(EsStateFactory factory, TaskContext& context)
      : factory_{std::move(factory)}, context_{context} {}

  DocumentWrites& mapped() {
    if (mapped_) return *mapped_;
    return mapped_.emplace(factory_.config_, factory_.make_mapper_(), factory_.options_, context_);
  }

  KeyedDocuments& keyed() {
    if (keyed_) return *keyed_;
    return keyed_.emplace(transport_for(factory_.config_, factory_.options_),
                          one_index_of(*factory_.make_mapper_()), factory_.options_.writes,
                          context_);
  }

  void cleanup() {
    if (mapped_) mapped_->cleanup();
    if (keyed_) keyed_->cleanup();
  }

 private:
  EsStateFactory factory_;
  TaskContext& context_;
  std::optional<DocumentWrites> mapped_;
  std::optional<KeyedDocuments> keyed_;
};

EsState::EsState(const EsStateFactory& factory, TaskContext& context, const StateUse& use)
    : impl_{std::make_unique<Impl>(factory, context)} {
  switch (use.kind) {
    case StateUse::Kind::persist:
      impl_->mapped();
      break;
    case StateUse::Kind::aggregate:
      wait_out(context, [&] { impl_->keyed().create_index(use.key); });
      break;
    case StateUse::Kind::query:
      impl_->keyed();
      break;
  }
}

EsState::~EsState() = default;

void EsState::cleanup() { impl_->cleanup(); }

void EsState::update_state(std::span<const Tuple> tuples, StateCollector& out) {
  impl_->mapped().write(tuples, out);
}

void EsState::check_key(std::string_view key) const {
  if (key.empty()) throw BadRecord{"the key is empty, which a document's id cannot be"};
  if (key.size() > longest_key) {
    throw BadRecord{std::format("the key has {} bytes, and a document's id may have {}", key.size(),
                                longest_key)};
  }
}

std::vector<std::optional<MapState::Entry>> EsState::get(std::span<const std::string_view> keys) {
  return impl_->keyed().get(keys);
}

std::vector<MapState::Outcome> EsState::put(std::span<const Put> puts) {
  return impl_->keyed().put(puts);
}

}  // namespace freshet
