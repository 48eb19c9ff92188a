#include <freshet/operators/elasticsearch/es_alias.hpp>

#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/rebuild/index_definition.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {

using namespace elasticsearch;

namespace {

/// Data streams are not among what `AliasState` sees. A refusal counts as "there".
bool exists(const Admin& admin, const std::string& name) {
  return admin.call({.path = path_of(name, "/_settings/index.uuid")}, {400, 403, 404}).status !=
         404;
}

EsAlias::View view_of(const Admin& admin, const std::string& name) {
  const AliasState state{admin, name};
  EsAlias::View view;
  if (const auto live = state.live(); live.size() == 1) {
    view.live = state.generation(live.front());
  } else if (!live.empty() || exists(admin, name)) {
    // It may have been made since the first look.
    const AliasState later{admin, name};
    view.live = later.live().size() == 1 ? later.generation(later.live().front()) : later.by_name();
  }
  for (const std::string& index : state.holders_of(AliasState::pending_alias(name))) {
    view.pending = state.generation(index);
  }
  return view;
}

[[noreturn]] void refuse_creation(const std::string& name, const Admin::Reply& reply) {
  throw ConfigError{std::format("cannot create the index {:?}: {}", name, reply.summary)};
}

}  // namespace

EsAlias::EsAlias(EsConfig cluster, std::string name, std::stop_token stop)
    : name_{std::move(name)},
      admin_{std::make_shared<Admin>(std::move(cluster), std::format("the index {:?}", name_),
                                     std::move(stop))} {}

EsAlias::View EsAlias::look(const std::stop_token& stop) const {
  return view_of(admin_->hurried(stop), name_);
}

EsGeneration EsAlias::ensure(JsonView definition) const {
  const Admin& admin = *admin_;
  const std::string& name = name_;
  if (auto live = view_of(admin, name).live) return *std::move(live);
  EsGeneration by_name{.identity = name, .write_to = name};
  const std::optional<Json> templated = templated_definition(admin, name);
  if (!templated) return by_name;

  // An alias has at most one write index, so of several processes that get here one succeeds.
  const std::string index = AliasState::new_index_name(name);
  const Admin::Reply reply = put_index(admin, index, completed(definition, *templated),
                                       {{name, Json::parse(R"({"is_write_index":true})")},
                                        {AliasState::write_alias(index), Json::parse("{}")}});
  if (reply.ok()) log::info("created the index {:?} behind the alias {:?}", index, name);
  if (auto live = view_of(admin, name).live) return *std::move(live);
  if (reply.status != 403) refuse_creation(name, reply);
  if (completed(definition, {}).text() == "{}") return by_name;
  const Admin::Reply plain = put_index(admin, name, definition);
  if (!plain.ok() && !exists(admin, name)) refuse_creation(name, plain);
  return by_name;
}

EsIndexCreator::EsIndexCreator(EsConfig cluster)
    : admin_{std::make_shared<Admin>(Admin{std::move(cluster), "the index", {}}.hurried({}))} {}

void EsIndexCreator::create(const std::string& index, JsonView definition) const {
  const Admin& admin = *admin_;
  if (exists(admin, index)) return;
  const Admin::Reply reply = put_index(admin, index, definition);
  if (reply.ok()) log::info("created the index {:?}", index);
  if (!reply.ok() && !exists(admin, index)) refuse_creation(index, reply);
}

}  // namespace freshet
