#include <freshet/operators/elasticsearch/client/dialect.hpp>

#include <charconv>
#include <format>
#include <memory>
#include <utility>

#include <freshet/operators/http/url.hpp>

namespace freshet::elasticsearch {
namespace {

using Distribution = ServerInfo::Distribution;

struct Release {
  int major = 0;
  int minor = 0;

  friend auto operator<=>(const Release&, const Release&) = default;
};

/// The first release of each product that has a feature.
struct Since {
  Release elasticsearch;
  Release opensearch;
};

Release release_of(const ServerInfo& server) {
  Release release;
  const char* const end = std::to_address(server.version.end());
  const char* const dot = std::from_chars(server.version.data(), end, release.major).ptr;
  if (dot != end) std::from_chars(std::next(dot), end, release.minor);
  // OpenSearch 1 and 2 can be told to give the number of the Elasticsearch that they came from.
  const bool disguised =
      server.distribution == Distribution::opensearch && server.version == "7.10.2";
  return disguised ? Release{1, 0} : release;
}

bool has(const ServerInfo& server, Since since) {
  const Release release = release_of(server);
  // The number of a serverless service means nothing.
  if (server.serverless || release.major == 0) return true;
  return release >=
         (server.distribution == Distribution::opensearch ? since.opensearch : since.elasticsearch);
}

std::string with_parameter(std::string path, std::string_view parameter) {
  path += path.contains('?') ? '&' : '?';
  path += parameter;
  return path;
}

}  // namespace

Dialect::Dialect(const ServerInfo& server)
    : mapping_types_{!has(server, {.elasticsearch = {7, 0}, .opensearch = {1, 0}})},
      require_alias_{has(server, {.elasticsearch = {7, 10}, .opensearch = {1, 0}})},
      must_exist_{has(server, {.elasticsearch = {7, 11}, .opensearch = {2, 12}})},
      hidden_aliases_{has(server, {.elasticsearch = {7, 7}, .opensearch = {1, 0}})},
      background_merge_{!server.serverless &&
                        has(server, {.elasticsearch = {8, 1}, .opensearch = {2, 7}})},
      hides_vectors_{server.distribution == Distribution::elasticsearch &&
                     has(server, {.elasticsearch = {9, 2}})},
      serverless_{server.serverless} {}

std::string Dialect::typeless(std::string path) const {
  if (!mapping_types_) return path;
  return with_parameter(std::move(path), "include_type_name=false");
}

std::string Dialect::with_vectors(std::string path) const {
  if (!hides_vectors_) return path;
  return with_parameter(std::move(path), "_source_exclude_vectors=false");
}

std::string Dialect::bulk_path(std::string_view index) const {
  return std::format("/{}{}/_bulk", percent_encode(index), mapping_types_ ? "/_doc" : "");
}

}  // namespace freshet::elasticsearch
