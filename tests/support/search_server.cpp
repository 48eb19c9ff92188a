#include <freshet/tests/support/search_server.hpp>

#include <cstdlib>
#include <iostream>
#include <random>
#include <ranges>
#include <stdexcept>

#include <freshet/tests/support/raw_json.hpp>

namespace freshet::testing {
namespace {

std::string server_url() {
  const char* url = std::getenv("FRESHET_TEST_URL");
  if (url == nullptr) {
    throw std::runtime_error(
        "FRESHET_TEST_URL is not set: use scripts/test, or scripts/with-opensearch COMMAND");
  }
  return url;
}

std::string random_prefix() {
  std::random_device random;
  return "freshet-test-" + std::to_string(random()) + "-" + std::to_string(random()) + "-";
}

std::string body_of_success(HttpResponse response, const std::string& what) {
  if (response.status / 100 != 2) {
    throw std::runtime_error(what + " gave " + std::to_string(response.status) + ": " +
                             response.body);
  }
  return std::move(response.body);
}

bool has_mapping_types(const std::string& url) {
  static const bool typed = [&] {
    const auto page = body_of_success(http_call(url, {}), "GET /");
    return json_string(json_at(page, {"version", "number"})).starts_with("6.");
  }();
  return typed;
}

/// Tests are written without mapping types. This gives the target that Elasticsearch 6 wants.
std::string with_mapping_type(const HttpRequest& request) {
  const auto parts = request.path().substr(1) | std::views::split('/') |
                     std::ranges::to<std::vector<std::string>>();
  if (parts.empty() || parts[0].starts_with('_')) return request.target;
  const auto query = request.target.substr(request.path().size());
  const bool defines_index =
      parts.size() == 1 && (request.method == "PUT" || request.method == "GET");
  if (defines_index || parts.back() == "_mapping") {
    return request.target + (query.empty() ? '?' : '&') + "include_type_name=false";
  }
  if (parts.size() == 2 && parts[1] == "_bulk") return "/" + parts[0] + "/_doc/_bulk" + query;
  if (parts.size() == 3 &&
      (parts[1] == "_update" || parts[1] == "_source" || parts[1] == "_create")) {
    return "/" + parts[0] + "/_doc/" + parts[2] + "/" + parts[1] + query;
  }
  return request.target;
}

}  // namespace

SearchServer::SearchServer() : url_(server_url()), prefix_(random_prefix()) {
  if (json_string(json_at(must("GET", "/"), {"cluster_name"})) != cluster_name) {
    throw std::runtime_error(url_ + " is not the cluster " + std::string(cluster_name) +
                             ": unset FRESHET_TEST_URL and use scripts/test");
  }
}

SearchServer::~SearchServer() {
  if (names_given_ == 0) return;
  try {
    // Not every server has each of these, and a refusal then means that there is none to delete.
    for (const char* kind : {"/_data_stream/", "/_index_template/", "/_ingest/pipeline/"}) {
      const auto target = kind + prefix_ + "*";
      auto response = call("DELETE", target);
      if (response.status / 100 != 4) body_of_success(std::move(response), target);
    }
    // By name, since Elasticsearch 8 deletes no index through a wildcard.
    const auto indices = must("GET", "/" + prefix_ + "*/_settings/index.uuid");
    for (const auto& [index, settings] : json_members(indices)) {
      if (index.starts_with(prefix_)) must("DELETE", "/" + index);
    }
  } catch (const std::exception& error) {
    std::cerr << "cannot clean up after the test: " << error.what() << '\n';
  }
}

std::string SearchServer::address() const {
  return "127.0.0.1:" + std::to_string(loopback_port(url_));
}

std::uint16_t SearchServer::transport_port() const {
  const auto reply = body_of_success(call("GET", "/_nodes/_local/transport"), "node info");
  const auto node = json_members(json_at(reply, {"nodes"})).begin()->second;
  return loopback_port("http://" + json_string(json_at(node, {"transport_address"})));
}

// The final letter keeps one name from being the start of another, which a wildcard would match.
std::string SearchServer::unique_name() { return prefix_ + std::to_string(++names_given_) + "x"; }

std::string SearchServer::create_index(std::string_view mappings, std::string_view settings) {
  auto members = json_members(settings);
  members.try_emplace("number_of_shards", "1");
  members.try_emplace("number_of_replicas", "0");
  // Even an empty mapping would settle the index's type on Elasticsearch 6.
  std::string body = mappings == "{}" ? "{" : R"({"mappings":)" + std::string(mappings) + ",";
  body += R"("settings":)";
  for (const char* separator = "{\""; const auto& [name, value] : members) {
    body.append(std::exchange(separator, ",\"")).append(name).append("\":").append(value);
  }
  auto name = unique_name();
  must("PUT", "/" + name, body + "}}");
  return name;
}

HttpResponse SearchServer::call(std::string method, std::string target, std::string body) const {
  HttpRequest request{
      .method = std::move(method), .target = std::move(target), .body = std::move(body)};
  if (has_mapping_types(url_)) request.target = with_mapping_type(request);
  return http_call(url_, request);
}

std::string SearchServer::must(std::string method, std::string target, std::string body) const {
  const auto what = method + " " + target;
  return body_of_success(call(std::move(method), std::move(target), std::move(body)), what);
}

std::map<std::string, std::string> SearchServer::documents(const std::string& index) const {
  refresh(index);
  std::map<std::string, std::string> sources;
  auto page = must("POST", "/" + index + "/_search?scroll=2m&size=5000&sort=_doc");
  while (true) {
    if (json_at(page, {"_shards", "failed"}) != "0") throw std::runtime_error(page);
    const auto hits = json_elements(json_at(page, {"hits", "hits"}));
    for (const auto hit : hits) {
      const auto members = json_members(hit);
      const auto id = json_string(members.at("_id"));
      if (!sources.emplace(id, members.at("_source")).second) {
        throw std::runtime_error("two documents have the id " + id);
      }
    }
    if (!json_members(page).contains("_scroll_id")) return sources;  // No index matched.
    const auto scroll_id = R"("scroll_id":)" + std::string(json_at(page, {"_scroll_id"}));
    if (hits.empty()) {
      must("DELETE", "/_search/scroll", "{" + scroll_id + "}");
      return sources;
    }
    page = must("POST", "/_search/scroll", R"({"scroll":"2m",)" + scroll_id + "}");
  }
}

std::size_t SearchServer::count(const std::string& index) const {
  auto response = call("GET", "/" + index + "/_count");
  // An index that is being created answers 503 until its shard has started.
  if (response.status == 404 || response.status == 503) return 0;
  const auto reply = body_of_success(std::move(response), "counting " + index);
  return std::stoul(std::string(json_at(reply, {"count"})));
}

void SearchServer::refresh(const std::string& index) const {
  must("POST", "/" + index + "/_refresh");
}

}  // namespace freshet::testing
