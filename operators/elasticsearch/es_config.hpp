#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/http/auth.hpp>
#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/url.hpp>

namespace freshet {

struct EsOptions {
  /// For every node whose URL has no credentials of its own.
  HttpAuth auth;
  HttpOptions http;
  /// Goes before every request's path, after the path in the node's URL. Plain text, not encoded.
  std::string path_prefix;
  /// From a request's first byte to its reply's last. The server itself waits up to a minute for a
  /// missing shard, and its verdict is worth more than a timeout.
  std::chrono::milliseconds request_timeout = std::chrono::seconds{90};
  /// Asks the cluster for its nodes and uses those. They must be reachable as they publish
  /// themselves, which they are not behind a load balancer or NAT.
  bool sniff = false;
  std::chrono::milliseconds sniff_interval = std::chrono::minutes{5};
};

/// Where a cluster is and how to talk to it. It does no I/O; mistakes throw `ConfigError`.
///
///     EsConfig es{"my-cluster", {"https://es1:9200", "https://es2:9200"}};
///     es.options.auth = BasicAuth{"ingest", Secret::environment("ES_PASSWORD")};
class EsConfig {
 public:
  /// Settings under the transport client's names, such as `client.transport.sniff`.
  using Parameters = std::map<std::string, std::string>;

  /// Any cluster at localhost:9200.
  EsConfig();
  /// Any cluster at that URL or `host:port`.
  explicit EsConfig(std::string_view url);
  /// A `cluster_name` that is not empty is checked when the run starts.
  EsConfig(std::string cluster_name, const std::vector<std::string>& nodes,
           const Parameters& parameters = {});

  /// The Elastic Cloud deployment with that id.
  static EsConfig from_cloud_id(std::string_view cloud_id);

  [[nodiscard]] const std::string& cluster_name() const { return cluster_name_; }
  [[nodiscard]] const std::vector<Url>& nodes() const { return nodes_; }
  /// The nodes without their credentials: "http://es1:9200, http://es2:9200/search".
  [[nodiscard]] std::string display() const;

  EsOptions options;

 private:
  std::string cluster_name_;
  std::vector<Url> nodes_;
};

}  // namespace freshet
