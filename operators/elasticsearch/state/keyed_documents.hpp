#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/operators/elasticsearch/lookup/mget.hpp>
#include <freshet/operators/elasticsearch/state/exchange.hpp>
#include <freshet/topology/transactional/state.hpp>

namespace freshet::elasticsearch {

/// One index as a `MapState`: `_mget` reads it, and `_bulk` with `if_seq_no` writes it.
class KeyedDocuments {
 public:
  KeyedDocuments(std::unique_ptr<EsTransport> transport, std::string index,
                 const EsIndexOptions& options, TaskContext& context);

  /// Creates the index if it is missing, for documents grouped by `key`. From then on, a missing
  /// index is an error, and no longer reads as empty.
  void create_index(const Fields& key);

  std::vector<std::optional<MapState::Entry>> get(std::span<const std::string_view> keys);
  std::vector<MapState::Outcome> put(std::span<const MapState::Put> puts);
  void cleanup();

 private:
  std::string index_;
  bool refresh_;
  Counter& indexed_;
  InnerTask task_;
  std::unique_ptr<EsTransport> transport_;
  Dialect dialect_;
  MgetReader reader_;
  Exchange reads_;
  Exchange writes_;
  bool must_exist_ = false;
  bool written_ = false;
};

}  // namespace freshet::elasticsearch
