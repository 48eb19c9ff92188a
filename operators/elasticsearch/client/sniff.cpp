#include <freshet/operators/elasticsearch/client/sniff.hpp>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

bool is_dedicated_master(JsonView node) {
  const auto roles = find_typed(node, "roles", JsonView::Type::array);
  if (!roles) return false;
  bool master = false;
  for (const JsonView role : roles->elements()) {
    const std::string name = role.as_text();
    if (name.starts_with("data") || name == "ingest") return false;
    master = master || name == "master" || name == "cluster_manager";
  }
  return master;
}

/// Reads "ip:port" or "name/ip:port". The name is preferred, since certificates list names.
HttpOrigin published_origin(std::string_view address) {
  const auto slash = address.find('/');
  if (slash == std::string_view::npos) return Url::parse(address).origin;
  HttpOrigin origin = Url::parse(address.substr(slash + 1)).origin;
  if (slash > 0) origin.host = Url::parse(address.substr(0, slash)).origin.host;
  return origin;
}

}  // namespace

std::vector<Url> sniffed_nodes(std::string_view body, const Url& asked) try {
  const Json root = Json::try_parse(body).value_or(Json{});
  const auto nodes = find_typed(root, "nodes", JsonView::Type::object);
  if (!nodes) return {};

  std::vector<Url> urls;
  for (const auto& [id, node] : nodes->members()) {
    const std::string address = find_text(node, "http.publish_address");
    if (address.empty() || is_dedicated_master(node)) continue;
    try {
      Url url = asked;
      url.origin = published_origin(address);
      url.origin.tls = asked.origin.tls;
      urls.push_back(std::move(url));
    } catch (const ConfigError&) {
      log::warn("leaving out the node {}: the address that it publishes cannot be read", id);
    }
  }
  return urls;
} catch (const BadRecord&) {
  return {};
}

}  // namespace freshet
