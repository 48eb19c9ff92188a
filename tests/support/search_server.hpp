#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <freshet/tests/support/http.hpp>

namespace freshet::testing {

/// The real OpenSearch at FRESHET_TEST_URL, which tests share. Hold one as a member of a fixture.
/// Everything here throws when the server is missing or refuses, which fails the test.
class SearchServer {
 public:
  static constexpr std::string_view cluster_name = "freshet-test";

  SearchServer();
  SearchServer(const SearchServer&) = delete;
  SearchServer& operator=(const SearchServer&) = delete;
  /// Deletes every index, data stream, index template and ingest pipeline whose name starts with
  /// one from `unique_name`.
  ~SearchServer();

  [[nodiscard]] const std::string& url() const { return url_; }  ///< "http://127.0.0.1:PORT"
  [[nodiscard]] std::string address() const;                     ///< "127.0.0.1:PORT"
  /// The port of the binary protocol, which is 9300 on a server with default settings.
  [[nodiscard]] std::uint16_t transport_port() const;

  /// A name that no other test has. Nothing is created.
  std::string unique_name();

  /// Creates an index with a unique name, one shard and no replica. Both arguments are JSON
  /// objects.
  std::string create_index(std::string_view mappings = "{}", std::string_view settings = "{}");

  /// Any request; the caller judges the status.
  [[nodiscard]] HttpResponse call(std::string method, std::string target,
                                  std::string body = {}) const;
  /// A request that must succeed. Returns the body of the reply.
  std::string must(std::string method, std::string target, std::string body = {}) const;

  /// Refreshes, then returns every id with its source, byte for byte as the server stores it.
  [[nodiscard]] std::map<std::string, std::string> documents(const std::string& index) const;

  /// How many documents a search would find now, without refreshing; 0 if there is no such index.
  [[nodiscard]] std::size_t count(const std::string& index) const;
  void refresh(const std::string& index) const;

 private:
  std::string url_;
  std::string prefix_;
  std::size_t names_given_ = 0;
};

}  // namespace freshet::testing
