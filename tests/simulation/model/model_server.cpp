#include <freshet/tests/simulation/model/model_server.hpp>

#include <format>
#include <stdexcept>
#include <utility>

#include <freshet/tests/simulation/model/replies.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::testing {
namespace {

/// Removes `text` up to and with `end`, or all of it, and returns what came before `end`.
std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

HttpResponse ok(std::string body) { return {.status = 200, .body = std::move(body)}; }

Json merged(JsonView stored, JsonView changes) {
  JsonObject result{stored};
  for (const auto& [name, value] : changes.members()) result.set(name, value);
  return Json{result};
}

}  // namespace

HttpResponse ModelServer::handle(const EsRequest& request, const Throttle& throttle) {
  std::string_view query = request.path;
  std::string_view path = take_until(query, '?').substr(1);
  const std::string name{take_until(path, '/')};
  const std::string_view endpoint = take_until(path, '/');
  const std::string_view body = request.body ? std::string_view{*request.body} : "";

  if (request.method == HttpMethod::get && !indices_.contains(name)) {
    return *refusal(404, "index_not_found_exception");
  }
  Index& index = indices_[name];
  if (endpoint.empty() || endpoint == "_refresh") return ok("{}");
  if (endpoint == "_bulk") return bulk(index, body, throttle);
  if (endpoint == "_settings") {
    return ok(std::format(R"({{"{0}":{{"settings":{{"index":{{"uuid":"{0}"}}}}}}}})", name));
  }
  if (endpoint == "_doc") {
    Document& document = index[std::string{path}];
    return request.method == HttpMethod::get ? ok(get(document)) : put(document, query, body);
  }
  if (endpoint != "_mget") throw std::logic_error{"the model has no " + request.path};
  JsonArray found;
  for (const JsonView key : JsonView::trusted(body)["docs"].elements()) {
    found.add(JsonView::trusted(get(index[key["_id"].as_text()])));
  }
  return ok(JsonObject{}.add("docs", found).text());
}

HttpResponse ModelServer::bulk(Index& index, std::string_view body, const Throttle& throttle) {
  JsonArray items;
  bool errors = false;
  while (!body.empty()) {
    const auto [action, settings] = JsonView::trusted(take_until(body, '\n')).members().at(0);
    const JsonView content = JsonView::trusted(action == "delete" ? "{}" : take_until(body, '\n'));
    const std::string outcome =
        throttle() ? item::throttled
                   : write(index[settings["_id"].as_text()], action, settings, content);
    errors = errors || outcome != item::done;
    items.add(JsonObject{}.add(action, JsonView::trusted(outcome)));
  }
  return ok(JsonObject{}.add("errors", errors).add("items", items).text());
}

std::string ModelServer::write(Document& document, std::string_view action, JsonView settings,
                               JsonView body) {
  const bool updates = action == "update";
  if (updates && !document.source && !body.find("doc_as_upsert")) {
    return item::error(404, "document_missing_exception");
  }
  const JsonView source = updates ? body["doc"] : body;
  if (source.find(unmappable_member)) return item::unmappable;
  if (action == "create" && document.source) return item::conflict;
  if (const auto seen = settings.find("if_seq_no"); seen && seen->as_integer() != document.seq_no) {
    return item::conflict;
  }
  if (const auto given = settings.find("version")) {
    const bool tie_wins = settings["version_type"].as_text() == "external_gte";
    if (given->as_integer() < document.version + (tie_wins ? 0 : 1)) return item::conflict;
    document.version = given->as_integer();
  }

  if (action == "delete") {
    document.source.reset();
  } else {
    document.source = updates && document.source ? merged(*document.source, source) : Json{source};
  }
  document.seq_no = writes_++;
  return item::done;
}

HttpResponse ModelServer::put(Document& document, std::string_view query, std::string_view source) {
  const std::string expected = document.source
                                   ? std::format("if_seq_no={}&if_primary_term=1", document.seq_no)
                                   : "op_type=create";
  if (!query.empty() && query != expected) return {.status = 409, .body = item::conflict};
  document.source = Json::parse(source);
  document.seq_no = writes_++;
  return ok(get(document));
}

std::string ModelServer::get(const Document& document) {
  if (!document.source) return R"({"found":false})";
  return std::format(R"({{"found":true,"_seq_no":{},"_primary_term":1,"_source":{}}})",
                     document.seq_no, document.source->text());
}

std::map<std::string, Json> ModelServer::documents(const std::string& index) const {
  std::map<std::string, Json> sources;
  if (!indices_.contains(index)) return sources;
  for (const auto& [id, document] : indices_.at(index)) {
    if (document.source) sources.emplace(id, *document.source);
  }
  return sources;
}

}  // namespace freshet::testing
