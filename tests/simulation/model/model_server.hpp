#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::testing {

/// What a search server makes of one request after another: bulk writes with versions and
/// compare-and-set, gets, and the few calls around them. It never forgets a delete's version.
class ModelServer {
 public:
  /// Asked before each bulk item. True has it refused with a 429.
  using Throttle = std::function<bool()>;

  /// A document with this member is refused for good.
  static constexpr std::string_view unmappable_member = "unmappable";

  freshet::HttpResponse handle(const EsRequest& request, const Throttle& throttle);
  /// By id.
  [[nodiscard]] std::map<std::string, Json> documents(const std::string& index) const;

 private:
  struct Document {
    std::optional<Json> source;
    std::int64_t version = -1;
    std::int64_t seq_no = -1;
  };
  using Index = std::map<std::string, Document, std::less<>>;

  freshet::HttpResponse bulk(Index& index, std::string_view body, const Throttle& throttle);
  /// Returns the item's outcome. `settings` is the object in its action line.
  std::string write(Document& document, std::string_view action, JsonView settings, JsonView body);
  freshet::HttpResponse put(Document& document, std::string_view query, std::string_view source);
  static std::string get(const Document& document);

  std::map<std::string, Index, std::less<>> indices_;
  std::int64_t writes_ = 0;
};

}  // namespace freshet::testing
