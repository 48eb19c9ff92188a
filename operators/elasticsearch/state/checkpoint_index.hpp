#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <freshet/operators/elasticsearch/es_checkpoints.hpp>
#include <freshet/operators/elasticsearch/state/patient_calls.hpp>

namespace freshet::elasticsearch {

/// Where the document for `key` is.
std::string checkpoint_path(const std::string& index, const std::string& key);

/// The store of `es_checkpoints`. It also lets a key be looked at without taking it over.
class CheckpointIndex final : public CheckpointStore {
 public:
  struct Document {
    /// The query that lets a write succeed only if the stored document is still this one.
    std::string condition = "op_type=create";
    std::string owner;       ///< New for each claim.
    std::int64_t write = 0;  ///< Counts the owner's writes.
    std::optional<Json> state;
  };

  CheckpointIndex(EsConfig config, EsCheckpointOptions options);
  CheckpointIndex(std::unique_ptr<EsTransport> transport, EsCheckpointOptions options);

  std::optional<Json> load(const std::string& key) override;
  void save(const std::string& key, JsonView state) override { replace(key, Json{state}); }
  /// The document stays, because it is also the fence.
  void erase(const std::string& key) override { replace(key, std::nullopt); }

  Document peek(const std::string& key);
  /// Becomes the owner of `key` and stores `seen.state`, unless the document has changed since.
  bool claim(const std::string& key, Document seen);

 private:
  Dialect connect();
  PatientCalls start_calls(bool proven);
  Document& owned(const std::string& key);
  void replace(const std::string& key, std::optional<Json> state);
  Document read(PatientCalls& calls, const std::string& key, bool create_index);
  /// False if the stored document is no longer the one that `document.condition` names.
  bool write(PatientCalls& calls, const std::string& key, Document& document);

  EsCheckpointOptions options_;
  std::unique_ptr<EsTransport> transport_;
  std::mutex connecting_;
  std::optional<Dialect> dialect_;
  std::mutex mutex_;
  std::map<std::string, Document> owned_;  // each is used by its key's task alone
};

}  // namespace freshet::elasticsearch
