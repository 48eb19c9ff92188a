#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

/// What a server says of itself, and the one place that knows how servers differ. A server that
/// will not say leaves everything empty, and is taken for a current one.
struct ServerInfo {
  enum class Distribution : std::uint8_t { unknown, elasticsearch, opensearch };

  std::string cluster_name;
  std::string cluster_uuid;
  Distribution distribution = Distribution::unknown;
  std::string version;  ///< "8.19.2"

  /// Reads the reply to `GET /`. Gives nothing if it is not a search server's.
  static std::optional<ServerInfo> parse(std::string_view body);

  /// Whether requests name a mapping type, as they do up to Elasticsearch 6.
  [[nodiscard]] bool has_mapping_types() const;
};

}  // namespace freshet
