#include <freshet/operators/elasticsearch/bulk/write_encoder.hpp>

#include <array>
#include <format>
#include <utility>

#include <xxhash.h>

#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>
#include <freshet/operators/http/url.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::elasticsearch {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t longest_id = 512;

/// Every item keeps its place in the reply, since each has a status.
constexpr std::string_view endpoint =
    "/_bulk?filter_path=errors,items.*.status,items.*.error,items.*.result,items.*.failure_store";

std::string_view opening_of(EsAction action) {
  switch (action) {
    case EsAction::index:
      return R"({"index":{"_id":")";
    case EsAction::create:
      return R"({"create":{"_id":")";
    case EsAction::delete_:
      return R"({"delete":{"_id":")";
    default:
      return R"({"update":{"_id":")";
  }
}

bool needs_no_escape(std::string_view text) {
  static constexpr auto special = [] {
    std::array<bool, 256> table{};
    for (std::size_t code = 0; code < table.size(); ++code) {
      table.at(code) = code < 0x20 || code >= 0x80 || code == '"' || code == '\\';
    }
    return table;
  }();
  // Without a branch for each letter, since ids are short and hardly ever have one.
  unsigned found = 0;
  for (const char letter : text) found |= unsigned{special[static_cast<unsigned char>(letter)]};
  return found == 0;
}

DocumentKey key_of(const Index& index, std::string_view id) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(id.data(), id.size(), index.seed);
  return {.high = hash.high64, .low = hash.low64};
}

}  // namespace

void rewrite_as_create(std::string& text) {
  text.replace(0, opening_of(EsAction::index).size(), opening_of(EsAction::create));
}

WriteEncoder::WriteEncoder(std::unique_ptr<EsTupleMapper> mapper, Indices& indices,
                           const Dialect& dialect)
    : mapper_{std::move(mapper)}, indices_{indices}, dialect_{dialect} {
  if (const std::string name = mapper_->fixed_index(); !name.empty()) {
    fixed_index_ = &indices_.named(name);
    fixed_index_->fixed = true;
  }
  plain_route_ = &route_with({});
}

void WriteEncoder::identify(const Tuple& tuple, Write& write) {
  write.index = &index_of(tuple);
  const EsValue given = mapper_->id(tuple);
  const std::string_view id = spell(given.value(), "id", name_);
  id_.clear();
  if (given.value().is_null()) return;
  id_ += id;
  if (id.empty()) throw BadRecord{"the id is empty"};
  if (id.size() > longest_id) {
    throw BadRecord{std::format("the id has {} bytes, and the limit is {}", id.size(), longest_id)};
  }
  write.document = key_of(*write.index, id);
}

WriteText WriteEncoder::encode(const Tuple& tuple, Write& write) {
  write.action = mapper_->action(tuple);

  const EsValue routing = mapper_->routing(tuple);
  const EsValue pipeline = mapper_->pipeline(tuple);
  WriteSettings settings{.routing = spell(routing.value(), "routing", routing_),
                         .pipeline = spell(pipeline.value(), "pipeline", pipeline_)};
  if (const EsValue version = mapper_->version(tuple); !version.value().is_null()) {
    settings.version = whole_number(version.value(), "version");
  }
  const EsParams params = mapper_->params(tuple);
  const Route* const route =
      params.empty() ? plain_route_ : &route_with(apply_params(params, write.action, settings));
  const bool plain =
      settings.routing.empty() && settings.pipeline.empty() && !settings.version && params.empty();
  if (!plain) check_settings(write.action, settings);
  write.versioned = settings.version.has_value();
  if (!settings.routing.empty()) {
    write.routing = static_cast<std::uint32_t>(Value{settings.routing}.hash());
  }

  start_line(write, id_of(tuple, write));
  write.plain = write.ordered && settings.pipeline.empty() && params.empty();
  if (dialect_.can_require_alias() && write.index->name.ends_with(write_alias_suffix)) {
    settings.require_alias = true;
  }
  if (!plain || settings.require_alias) append_settings(line_, write.action, settings);

  switch (write.action) {
    case EsAction::delete_:
      return {route, line_ += "}}\n"sv, {}, {}};
    case EsAction::update:
      return {route, line_ += "}}\n{\"doc\":"sv, source_of(tuple), "}\n"};
    case EsAction::upsert:
      return {route, line_ += "}}\n{\"doc\":"sv, source_of(tuple), ",\"doc_as_upsert\":true}\n"};
    default:
      return {route, line_ += "}}\n"sv, source_of(tuple), "\n"};
  }
}

Index& WriteEncoder::index_of(const Tuple& tuple) {
  Index& index = fixed_index_ != nullptr
                     ? *fixed_index_
                     : indices_.named(spell(mapper_->index(tuple).value(), "index", name_));
  const EsValue given = mapper_->type(tuple);
  const std::string_view type = spell(given.value(), "type", name_);
  if (!type.empty() && type != index.type) indices_.set_type(index, type);
  return index;
}

std::string_view WriteEncoder::id_of(const Tuple& tuple, Write& write) {
  if (!id_.empty()) {
    write.ordered = !write.versioned;
    return id_;
  }
  if (write.action == EsAction::update || write.action == EsAction::delete_) {
    throw BadRecord{"an update or delete needs an id"};
  }
  if (!tuple.origin().key) {
    throw ConfigError{std::format(
        R"(a tuple from "{}" has no id, and none can be derived, so a replay would double it: )"
        "have the mapper give an id, or have the spout emit a message id that is the same after "
        "a restart, and anchor every tuple on the way",
        tuple.component())};
  }
  write.derived_id = true;
  if (write.index->data_stream && write.action == EsAction::index && !write.versioned) {
    write.action = EsAction::create;
  }
  tuple.origin().append_id(id_);
  return id_;
}

void WriteEncoder::start_line(const Write& write, std::string_view id) {
  line_.clear();
  line_ += opening_of(write.action);
  if (write.derived_id || needs_no_escape(id)) {
    line_ += id;
    line_ += '"';
  } else {
    if (!is_utf8(id)) throw BadRecord{"the id is not UTF-8"};
    line_.pop_back();
    append_json(line_, id);
  }
  if (fixed_index_ == nullptr) {
    line_ += R"(,"_index":)"sv;
    line_ += write.index->json_name;
  }
  if (dialect_.has_mapping_types()) {
    line_ += R"(,"_type":)"sv;
    append_json(line_, write.index->type.empty() ? "_doc"sv : std::string_view{write.index->type});
  }
}

std::string_view WriteEncoder::source_of(const Tuple& tuple) {
  source_ = mapper_->source(tuple);
  return document_text(source_.value(), checker_);
}

const Route& WriteEncoder::route_with(const std::string& query) {
  const auto [place, added] = routes_.try_emplace(query);
  if (added) {
    const std::string index =
        fixed_index_ != nullptr ? "/" + percent_encode(fixed_index_->name) : "";
    place->second = {.path = std::format("{}{}{}", index, endpoint, query),
                     .content_type = "application/x-ndjson"};
  }
  return place->second;
}

}  // namespace freshet::elasticsearch
