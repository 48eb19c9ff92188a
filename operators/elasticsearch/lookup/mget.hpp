#pragma once

// The `_mget` request and its reply. It is realtime: it sees writes that are not yet searchable.

#include <cstddef>
#include <cstdint>
#include <expected>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/pump/batch.hpp>
#include <freshet/operators/elasticsearch/query/sourced_reply.hpp>

namespace freshet::elasticsearch {

/// Only `id` must be given, and `index` if the route has none.
struct MgetKey {
  std::string_view index;
  std::string_view type;
  std::string_view id;
  std::string_view routing;
};

/// For items from `append_mget_key`. With `source_fields`, the server reprints the sources.
Route mget_route(std::string_view index = {}, std::span<const std::string> source_fields = {});

/// Throws `BadRecord` for text that is not UTF-8.
void append_mget_key(std::string& out, const MgetKey& key);

/// The request for at least one key, for a caller that has no pump.
EsRequest mget_request(const Route& route, std::span<const MgetKey> keys);

/// The answer for one key.
struct MgetEntry {
  /// With any but `done`, the server has not said whether the document exists. A missing index is
  /// a `mistake`, and a failed shard a `retry`.
  Verdict verdict = Verdict::done;
  std::string error_type;
  std::string reason;

  bool found = false;
  JsonView source;  ///< Null unless `found`.
  std::int64_t seq_no = -1;
  std::int64_t primary_term = 0;
};

class MgetReader {
 public:
  /// An entry for each of `count` keys, in their order, or why `body` is no such answer. They
  /// borrow from `body` and from this reader, until its next call.
  std::expected<std::span<const MgetEntry>, std::string> read(std::string_view body,
                                                              std::size_t count);

 private:
  MgetEntry read_entry(JsonView document);

  SourcedReply reply_;
  std::vector<MgetEntry> entries_;
};

}  // namespace freshet::elasticsearch
