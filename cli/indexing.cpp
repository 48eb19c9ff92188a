#include <freshet/cli/indexing.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/es_target.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::cli {
namespace {

/// Tells a load's letters from those of jobs that have transforms to go through again.
constexpr std::string_view job_kind = "load";

constexpr std::array<std::pair<std::string_view, std::string DocumentFlags::*>, 6> stored_flags{{
    {"index", &DocumentFlags::index},
    {"id_field", &DocumentFlags::id_field},
    {"action", &DocumentFlags::action},
    {"routing_field", &DocumentFlags::routing_field},
    {"version_field", &DocumentFlags::version_field},
    {"pipeline", &DocumentFlags::pipeline},
}};

bool stores_document(EsAction action) {
  return action == EsAction::index || action == EsAction::create;
}

}  // namespace

void DocumentFlags::require_index() const {
  if (index.empty()) throw ConfigError{"no index is named: add --index NAME"};
}

EsMapping DocumentFlags::mapping() const {
  const std::optional<EsAction> known = action.empty() ? EsAction::index : parse_es_action(action);
  if (!known) {
    throw ConfigError{std::format(
        "there is no action {:?}: give --action index, create, update, upsert or delete", action)};
  }
  if (!stores_document(*known) && id_field.empty()) {
    throw ConfigError{
        std::format("--action {} must know which document is meant: add --id-field", action)};
  }
  if (!version_field.empty() && known != EsAction::index && known != EsAction::delete_) {
    throw ConfigError{std::format(
        "the server takes no version with --action {}: use index, or drop --version-field",
        action)};
  }
  return {.index = index, .action = *known, .pipeline = pipeline, .version_field = version_field};
}

EsMapping DocumentFlags::retry_mapping(bool overwrite) const {
  EsMapping result = mapping();
  if (replaces_whole_documents()) {
    result.action = overwrite ? EsAction::index : EsAction::create;
  } else if (!overwrite) {
    throw ConfigError{
        "these letters are updates, deletes or versioned writes, which change documents that "
        "exist: add --overwrite to allow that"};
  }
  return result;
}

bool DocumentFlags::replaces_whole_documents() const {
  return stores_document(mapping().action) && version_field.empty();
}

Destination Destination::of(const EsConfig& cluster, DocumentFlags documents) {
  Destination destination{.cluster_name = cluster.cluster_name(),
                          .documents = std::move(documents)};
  for (const Url& node : cluster.nodes()) destination.urls.push_back(node.display());
  std::ranges::sort(destination.urls);
  if (destination.documents.action.empty()) destination.documents.action = "index";
  return destination;
}

Json Destination::to_json() const {
  JsonArray nodes;
  for (const std::string& url : urls) nodes.add(url);
  JsonObject retry;
  retry.add("job", job_kind).add("urls", nodes);
  if (!cluster_name.empty()) retry.add("cluster_name", cluster_name);
  for (const auto& [name, flag] : stored_flags) {
    if (!is_utf8(documents.*flag)) {
      throw ConfigError{std::format("{:?} is not UTF-8: correct that flag", documents.*flag)};
    }
    if (!(documents.*flag).empty()) retry.add(name, documents.*flag);
  }
  return Json{retry};
}

FileTarget Destination::file_target(std::shared_ptr<EsTransport> client) const {
  return {.name = std::format("{} at {:n:}", documents.index, urls),
          .identity = [client = std::move(client), index = documents.index] {
            const EsTarget target = identify_target(*client, index);
            return target.kind == EsTarget::Kind::name ? index : target.uuid;
          }};
}

void Destination::complete_from(JsonView retry) {
  if (const auto job = retry.find("job"); job && job->as_text() != job_kind) {
    throw BadRecord{std::format("this release cannot retry a job of kind {}", job->text())};
  }
  const auto complete = [&](std::string_view name, std::string& value) {
    const std::optional<JsonView> stored = retry.find(name);
    if (stored && value.empty()) value = stored->as_text();
  };
  for (const auto& [name, flag] : stored_flags) complete(name, documents.*flag);
  // The cluster's name goes with its address, so that --url can point to another cluster.
  if (const auto nodes = retry.find("urls"); nodes && urls.empty()) {
    for (const JsonView url : nodes->elements()) urls.push_back(url.as_text());
    complete("cluster_name", cluster_name);
  }
}

EsValue RecordMapper::id(const Tuple& tuple) const {
  if (id_field_.empty()) return DefaultEsTupleMapper::id(tuple);
  if (action(tuple) == EsAction::delete_) {
    // A delete passes no transform, so it lacks a field that one of them would have set.
    const Record record = RecordReader{}.read(tuple);
    const bool has_field = !record.source.is_null() && record.source.as_json().find(id_field_);
    if (record.is_delete() && !has_field && !record.id.is_null()) return record.id;
  }
  return text_of_field(source(tuple).value().as_json(), id_field_, "id_field");
}

EsValue RecordMapper::routing(const Tuple& tuple) const {
  if (routing_field_.empty()) return {};
  return text_of_field(source(tuple).value().as_json(), routing_field_, "--routing-field");
}

EsParams RecordMapper::params(const Tuple& tuple) const {
  if (!equal_version_wins_ || version(tuple).value().is_null()) return {};
  return {{"version_type", "external_gte"}};
}

std::string text_of_field(JsonView document, std::string_view field, std::string_view flag) {
  const JsonView value = document.find(field).value_or(JsonView{});
  if (value.type() == JsonView::Type::number) return std::string{value.text()};
  if (value.type() == JsonView::Type::string && value.text() != R"("")") return value.as_text();
  throw BadRecord{
      std::format("the record has no string or number at {:?}, which {} names", field, flag)};
}

}  // namespace freshet::cli
