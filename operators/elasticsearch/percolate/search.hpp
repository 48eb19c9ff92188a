#pragma once

// One percolating search within an `_msearch` request, and the server's answer to it.

#include <cstddef>
#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/es_percolate_bolt.hpp>
#include <freshet/operators/elasticsearch/pump/batch.hpp>
#include <freshet/operators/elasticsearch/query/sourced_reply.hpp>

namespace freshet::elasticsearch {

/// Which of an index's queries a search is for.
///
/// Pages go by `_seq_no`, which is the same on every copy of a shard and only ever rises. So paging
/// keeps no state on the server, survives any retry, and misses no query that is being replaced.
/// Shards count apart, so a page starts at the number where the last one ended.
struct Page {
  std::int64_t from = 0;
  std::size_t size = 0;

  friend auto operator<=>(const Page&, const Page&) = default;
};

Route msearch_route();

/// Writes searches for one set of options.
class SearchWriter {
 public:
  explicit SearchWriter(const EsPercolateOptions& options);

  void append(std::string& out, std::string_view index, Page page,
              std::span<const std::string_view> documents) const;
  /// A search that runs no query on no content: if it fails, no document is to blame.
  void append_control(std::string& out, std::string_view index) const;

 private:
  std::size_t page_size_;
  std::string before_documents_;
};

struct Hit {
  std::string index;
  std::string id;
  std::optional<double> score;
  Json fields;
};

struct SearchFailure {
  enum class Kind : std::uint8_t {
    transient,     ///< Overload, or a partial result.
    unavailable,   ///< The index is closed or blocked.
    missing,       ///< There is no such index.
    forbidden,     ///< The credentials do not reach it.
    unparsable,    ///< A document does not fit the mapping.
    bad_request,   ///< Through a document, a query or the mapping.
    server_error,  ///< Through any of those, or none.
  };

  Kind kind = Kind::transient;
  std::string reason;
};

struct SearchResult {
  /// Shared by the documents that match them.
  std::shared_ptr<const std::vector<Hit>> hits;
  std::size_t hit_bytes = 0;
  std::vector<std::vector<const Hit*>> matches;  ///< Of each document.
  std::optional<std::int64_t> next_page;
};

using SearchOutcome = std::expected<SearchResult, SearchFailure>;

class SearchReader {
 public:
  explicit SearchReader(const EsPercolateOptions& options) : options_{options} {}

  /// Reads the reply to searches with these numbers of documents, or says why it is none.
  std::expected<std::vector<SearchOutcome>, std::string> read(std::string_view body,
                                                              std::span<const std::size_t> sizes);

 private:
  SearchOutcome read_response(JsonView response, std::size_t documents);
  Hit read_hit(JsonView hit);

  const EsPercolateOptions& options_;
  SourcedReply reply_;
};

}  // namespace freshet::elasticsearch
