#include <freshet/operators/elasticsearch/es_percolator.hpp>

#include <array>
#include <format>
#include <utility>
#include <vector>

#include <freshet/operators/elasticsearch/bulk/bulk_reply.hpp>
#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using namespace elasticsearch;

constexpr std::size_t request_bytes = std::size_t{2} << 20U;

Json object_in(std::string_view text, std::string_view what) {
  auto json = Json::try_parse(text);
  if (json && json->view().type() == JsonView::Type::object) return *std::move(json);
  throw ConfigError{
      std::format("{} must be a JSON object{}", what, json ? "" : ": " + json.error())};
}

std::string action(std::string_view name, std::string_view id) {
  if (id.empty() || !is_utf8(id)) throw ConfigError{"a query's id must be text, and not empty"};
  return JsonObject{}.add(name, JsonObject{}.add("_id", id)).text() + '\n';
}

[[noreturn]] void throw_failure(Verdict verdict, const std::string& message) {
  if (verdict == Verdict::retry || verdict == Verdict::lost) throw Unavailable{message};
  throw ConfigError{message};
}

void require_ok(const HttpResponse& response, std::string_view index) {
  if (response.ok()) return;
  throw_failure(judge_request(response, {}),
                std::format(R"(percolator index "{}": {})", index, describe(response)));
}

}  // namespace

EsPercolator::EsPercolator(EsConfig config, std::string index, std::string field)
    : transport_{std::make_unique<EsClient>(std::move(config))},
      index_{std::move(index)},
      field_{std::move(field)} {
  if (const auto fault = index_name_fault(index_)) throw ConfigError{*fault};
  server_ = transport_->connect();
}

void EsPercolator::create(std::string_view properties) {
  JsonObject fields{object_in(properties, "the properties")};
  if (fields.view().find(field_)) {
    throw ConfigError{std::format(
        R"("{}" holds the queries: leave it out of the properties, or choose another field)",
        field_)};
  }
  fields.add(field_, JsonObject{}.add("type", "percolator"));
  // With dynamic mapping, two documents that disagree on an unmapped field fail together.
  const JsonObject mapping = JsonObject{}.add("dynamic", false).add("properties", fields);

  const Dialect dialect{server_};
  const std::string path = "/" + percent_encode(index_);
  HttpResponse response =
      call(HttpMethod::put, dialect.typeless(path), JsonObject{}.add("mappings", mapping).text());
  const ServerError error = ServerError::in(Json::try_parse(response.body).value_or(Json{}));
  if (error.type == "resource_already_exists_exception" || error.reason.ends_with("as alias")) {
    response = call(HttpMethod::put, dialect.typeless(path + "/_mapping"),
                    JsonObject{}.add("properties", fields).text());
  }
  require_ok(response, index_);
}

void EsPercolator::add(std::span<const Query> queries) {
  // Or the server would make up an index, or a mapping, in which no query ever matches.
  const HttpResponse mapping =
      call(HttpMethod::get,
           std::format("/{}/_mapping/field/{}", percent_encode(index_), percent_encode(field_)));
  if (mapping.status != 404) require_ok(mapping, index_);
  if (!mapping.body.contains(R"("type":"percolator")")) {
    throw ConfigError{
        std::format(R"(there is no index "{}" that maps "{}" as a percolator: call create first)",
                    index_, field_)};
  }

  std::vector<std::string> ids;
  std::string actions;
  for (const Query& query : queries) {
    const std::string name = std::format(R"(query "{}")", log::printable(query.id));
    actions += action("index", query.id);
    actions += JsonObject{object_in(query.fields, "the fields of " + name)}
                   .set(field_, object_in(query.query, name))
                   .text();
    actions += '\n';
    ids.push_back(query.id);
    if (actions.size() >= request_bytes || &query == &queries.back()) {
      write(std::exchange(ids, {}), std::exchange(actions, {}));
    }
  }
}

void EsPercolator::add(std::string id, std::string query, std::string fields) {
  add(std::array{Query{std::move(id), std::move(query), std::move(fields)}});
}

void EsPercolator::remove(std::string_view id) {
  write(std::array{std::string{id}}, action("delete", id));
}

HttpResponse EsPercolator::call(HttpMethod method, std::string path, std::string body) {
  EsResult result = transport_->call(
      {.method = method,
       .path = std::move(path),
       .body = body.empty() ? nullptr : std::make_shared<const std::string>(std::move(body))});
  if (!result) throw_failure(judge_request(result, {}), result.error().message);
  return *std::move(result);
}

void EsPercolator::write(std::span<const std::string> ids, std::string actions) {
  const HttpResponse response = call(
      HttpMethod::post, Dialect{server_}.bulk_path(index_) + "?refresh=true", std::move(actions));
  require_ok(response, index_);
  const auto exceptions = read_bulk_reply(response.body, ids.size());
  if (!exceptions) throw Unavailable{exceptions.error()};
  for (const BulkException& exception : *exceptions) {
    if (exception.kind != BulkException::Kind::failed) continue;
    throw_failure(
        judge_item(exception.status, exception.error, {}),
        std::format(R"(query "{}" in index "{}": {})", log::printable(ids[exception.position]),
                    index_, exception.error.describe()));
  }
}

}  // namespace freshet
