#include <freshet/operators/elasticsearch/client/startup_check.hpp>

#include <format>
#include <optional>
#include <ranges>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using Kind = HttpError::Kind;

constexpr std::string_view use_http_port =
    "Freshet speaks HTTP, so give the node's HTTP port (9200 by default)";

/// Throws for a mistake. Otherwise the node may just be down: says why, and what to check.
std::string judge_error(const Url& node, const HttpError& error) {
  // The transport protocol answers "This is not an HTTP port"; old versions say "a HTTP port".
  if (error.kind == Kind::not_http && error.message.contains(" HTTP port")) {
    throw ConfigError{std::format("{} is the cluster's transport port. {}", node.origin.display(),
                                  use_http_port)};
  }
  const auto advised = [&](std::string_view advice) {
    if (node.origin.port / 100 == 93) {
      return std::format("{}. Port {} is usually the transport port. {}", error.message,
                         node.origin.port, use_http_port);
    }
    return std::format("{}. {}", error.message, advice);
  };
  switch (error.kind) {
    case Kind::invalid_request:
    case Kind::tls:
      throw ConfigError{error.message};
    case Kind::not_http:
    case Kind::reply_too_large:
      throw ConfigError{advised("Check that this is the search server's HTTP port")};
    case Kind::connection_lost:
      return advised(node.origin.tls ? "Check the port, and whether it wants a client certificate"
                                     : "If the server uses TLS, write its URL with https://");
    case Kind::unreachable:
    case Kind::timeout:
    case Kind::cancelled:
      break;
  }
  return advised("Check that the server is running, and that this is its address");
}

/// Gives nothing if the node will not describe itself, as to a user who may only write.
std::optional<ServerInfo> judge_reply(const EsConfig& config, const Url& node,
                                      const HttpResponse& reply) {
  const auto mistake = [&](std::string_view advice) {
    return ConfigError{std::format("{} answers {}. {}", node.display(), describe(reply), advice)};
  };
  if (reply.status == 403 || reply.status == 404) return std::nullopt;
  if (reply.status == 401) {
    const bool sent =
        node.credentials || !std::holds_alternative<std::monostate>(config.options.auth);
    throw mistake(sent ? "It refused the credentials: check them"
                       : "It wants credentials: give a user and password, an API key or a token");
  }
  if (reply.status / 100 == 3) throw mistake("Redirects are not followed: give the final URL");
  if (!reply.ok()) throw mistake("Check the URL's scheme, port and path, and the TLS options");

  auto info = ServerInfo::parse(reply.body);
  if (!info) {
    throw ConfigError{std::format(
        "{} is not an Elasticsearch or OpenSearch server: check the port and the path, which "
        "must not name an index",
        node.display())};
  }
  if (!config.cluster_name().empty() && info->cluster_name != config.cluster_name()) {
    throw ConfigError{std::format(
        "{} belongs to the cluster {:?}, not {:?}: correct the address or the cluster name",
        node.display(), info->cluster_name, config.cluster_name())};
  }
  return info;
}

bool same_cluster(const ServerInfo& a, const ServerInfo& b) {
  return a.cluster_name == b.cluster_name &&
         (a.cluster_uuid == b.cluster_uuid || a.cluster_uuid.empty() || b.cluster_uuid.empty());
}

}  // namespace

std::expected<ServerInfo, ClusterBusy> judge_startup(const EsConfig& config,
                                                     std::span<const EsResult> answers) {
  std::optional<ServerInfo> cluster;
  std::string described_by;
  std::optional<std::string> refusal;
  std::optional<ClusterBusy> busy;
  std::string outages;
  for (const auto& [node, answer] : std::views::zip(config.nodes(), answers)) {
    if (!answer) {
      outages += (outages.empty() ? "" : "; ") + judge_error(node, answer.error());
    } else if (answer->status == 429 || is_node_away(answer->status)) {
      busy = {.reason = std::format("{} answers {}", node.display(), describe(*answer)),
              .retry_after = answer->retry_after().value_or(std::chrono::seconds{0})};
    } else if (auto info = judge_reply(config, node, *answer); !info) {
      refusal = describe(*answer);
    } else if (cluster && !same_cluster(*cluster, *info)) {
      throw ConfigError{std::format("{} and {} belong to different clusters: list the nodes of one",
                                    described_by, node.display())};
    } else if (!cluster || cluster->cluster_uuid.empty()) {
      cluster = std::move(info);
      described_by = node.display();
    }
  }
  if (cluster) return *cluster;
  if (refusal) {
    if (!config.cluster_name().empty()) {
      log::warn("the cluster's name cannot be checked: GET / gives {}", *refusal);
    }
    const auto* const aws = std::get_if<AwsAuth>(&config.options.auth);
    return ServerInfo{.serverless = aws != nullptr && aws->service == "aoss"};
  }
  if (busy) return std::unexpected{*busy};
  throw FatalError{outages};
}

}  // namespace freshet
