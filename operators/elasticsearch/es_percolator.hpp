#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>

namespace freshet {

/// Sets up an index of queries for `EsPercolateBolt`. Each call blocks, and can be repeated safely.
/// It throws `Unavailable` if the server is away or busy, and `ConfigError` if that refuses.
///
///     EsPercolator alerts{es, "alerts"};
///     alerts.create(R"({"total": {"type": "double"}})");
///     alerts.add("large", R"({"range": {"total": {"gte": 1000}}})");
class EsPercolator {
 public:
  struct Query {
    std::string id;
    std::string query;          ///< JSON in the server's query language.
    std::string fields = "{}";  ///< A JSON object, stored beside it.
  };

  /// Connects, and throws `FatalError` if it cannot. `field` is the one that holds the queries.
  EsPercolator(EsConfig config, std::string index, std::string field = "query");

  /// Creates the index, or adds to its mapping. `properties` is a JSON object that maps each field
  /// that the queries use. A document's other fields are ignored.
  void create(std::string_view properties);

  /// Registers queries, in place of any with their ids. They match once this has returned. If one
  /// is refused, some of the others may be registered.
  void add(std::span<const Query> queries);
  void add(std::string id, std::string query, std::string fields = "{}");
  /// Does nothing if there is no such query.
  void remove(std::string_view id);

 private:
  HttpResponse call(HttpMethod method, std::string path, std::string body = {});
  void write(std::span<const std::string> ids, std::string actions);

  std::unique_ptr<EsTransport> transport_;
  std::string index_;
  std::string field_;
  ServerInfo server_;
};

}  // namespace freshet
