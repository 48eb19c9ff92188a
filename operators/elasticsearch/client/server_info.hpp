#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

/// What a server says of itself. One that will not say leaves the texts empty.
struct ServerInfo {
  enum class Distribution : std::uint8_t { unknown, elasticsearch, opensearch };

  std::string cluster_name;
  std::string cluster_uuid;
  Distribution distribution = Distribution::unknown;
  std::string version;      ///< "8.19.2"
  bool serverless = false;  ///< A service of Elastic or AWS that hides its nodes and shards.

  /// Reads the reply to `GET /`. Gives nothing if it is not a search server's.
  static std::optional<ServerInfo> parse(std::string_view body);
};

}  // namespace freshet
