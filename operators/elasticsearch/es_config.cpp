#include <freshet/operators/elasticsearch/es_config.hpp>

#include <charconv>
#include <cstdint>
#include <format>
#include <ranges>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;

constexpr std::uint16_t default_port = 9200;

Url parse_node(std::string_view text) {
  Url url = Url::parse(text, default_port);
  if (!url.query.empty()) throw ConfigError{"a node's URL cannot have a query: remove it"};
  url.path.erase(url.path.find_last_not_of('/') + 1);
  return url;
}

bool parse_flag(std::string_view name, std::string_view value) {
  if (value != "true" && value != "false") {
    throw ConfigError{std::format(R"(the parameter {} must be "true" or "false")", name)};
  }
  return value == "true";
}

std::chrono::milliseconds parse_duration(std::string_view name, std::string_view value) {
  const char* const end = std::to_address(value.end());
  std::uint32_t count = 0;
  const std::string_view unit{std::from_chars(std::to_address(value.begin()), end, count).ptr, end};
  const std::map<std::string_view, std::chrono::milliseconds> units{
      {"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}};
  if (count == 0 || !units.contains(unit)) {
    throw ConfigError{
        std::format("the parameter {} must be a duration such as 500ms, 5s, 2m or 1h", name)};
  }
  return count * units.at(unit);
}

/// Of "label:base64(domain$search id$kibana id)". The domain and the ids may each have a port.
std::vector<std::string> cloud_id_parts(std::string_view cloud_id) {
  try {
    const std::string decoded = from_base64(cloud_id.substr(cloud_id.rfind(':') + 1));
    return decoded | std::views::split('$') | std::ranges::to<std::vector<std::string>>();
  } catch (const BadRecord&) {
    return {};
  }
}

}  // namespace

EsConfig::EsConfig() : EsConfig{"localhost"} {}

EsConfig::EsConfig(std::string_view url) : nodes_{parse_node(url)} {}

EsConfig::EsConfig(std::string cluster_name, const std::vector<std::string>& nodes,
                   const Parameters& parameters)
    : cluster_name_{std::move(cluster_name)} {
  if (nodes.empty()) throw ConfigError{"EsConfig needs at least one node, as host:port or a URL"};
  // EsConfig{"http://a", {"http://b"}} compiles, and its first URL would be quoted as a name.
  if (cluster_name_.contains("://") ||
      (cluster_name_.contains(':') && cluster_name_.contains('@'))) {
    throw ConfigError{"EsConfig's first argument is the cluster's name: put URLs in the second"};
  }
  for (const auto& [position, node] : std::views::enumerate(nodes)) {
    try {
      nodes_.push_back(parse_node(node));
    } catch (const ConfigError& error) {
      if (nodes.size() == 1) throw;
      throw ConfigError{std::format("node {}: {}", position + 1, error.what())};
    }
  }
  for (const auto& [name, value] : parameters) {
    if (name == "client.transport.sniff") {
      options.sniff = parse_flag(name, value);
    } else if (name == "client.transport.nodes_sampler_interval") {
      options.sniff_interval = parse_duration(name, value);
    } else if (name == "client.transport.ping_timeout") {
      options.http.connect_timeout = parse_duration(name, value);
    } else if (name == "client.transport.ignore_cluster_name") {
      if (parse_flag(name, value)) cluster_name_.clear();
    } else {
      throw ConfigError{std::format(
          "EsConfig has no parameter {:?}. It takes client.transport.sniff, "
          "client.transport.nodes_sampler_interval, client.transport.ping_timeout and "
          "client.transport.ignore_cluster_name; the other settings are in EsConfig::options",
          name)};
    }
  }
}

EsConfig EsConfig::from_cloud_id(std::string_view cloud_id) {
  const auto parts = cloud_id_parts(cloud_id);
  if (parts.size() < 2 || parts[0].empty() || parts[1].empty()) {
    throw ConfigError{"the cloud id is malformed: copy it whole from the deployment's page"};
  }
  const auto host = [](const std::string& part) { return part.substr(0, part.find(':')); };
  const std::string& with_port = parts[1].contains(':') ? parts[1] : parts[0];
  return EsConfig{std::format("https://{}.{}{}", host(parts[1]), host(parts[0]),
                              with_port.substr(host(with_port).size()))};
}

std::string EsConfig::display() const {
  return nodes_ | std::views::transform(&Url::display) |
         std::views::join_with(std::string_view{", "}) | std::ranges::to<std::string>();
}

}  // namespace freshet
