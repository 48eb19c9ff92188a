#include <freshet/operators/elasticsearch/client/server_info.hpp>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>

namespace freshet {

std::optional<ServerInfo> ServerInfo::parse(std::string_view body) {
  const Json root = Json::try_parse(body).value_or(Json{});
  // OpenSearch, when told to pass for Elasticsearch 7.10, drops `distribution` but not its tagline.
  const bool opensearch = find_text(root, "version.distribution") == "opensearch" ||
                          find_text(root, "tagline").contains("OpenSearch");
  ServerInfo info{
      .cluster_name = find_text(root, "cluster_name"),
      .cluster_uuid = find_text(root, "cluster_uuid"),
      .distribution = opensearch ? Distribution::opensearch : Distribution::elasticsearch,
      .version = find_text(root, "version.number"),
      .serverless = find_text(root, "version.build_flavor") == "serverless"};
  if (info.cluster_name.empty() || info.version.empty()) return std::nullopt;
  if (info.cluster_uuid == "_na_") info.cluster_uuid.clear();  // The cluster has not formed yet.
  return info;
}

}  // namespace freshet
