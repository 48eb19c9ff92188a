#pragma once

// What a type in a pipeline file implements. Between steps, a record is a `Record`.
// See docs/pipeline-files.md.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/cli/options.hpp>
#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/file/file_options.hpp>
#include <freshet/topology/record.hpp>
#include <freshet/topology/spout.hpp>
#include <freshet/topology/transactional/stream.hpp>

namespace freshet::cli {

/// The settings of one source, transform or sink in a file. Once they are read, its `const`
/// functions may be called from any thread. Only `check` and `position` may do I/O.
class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  /// Binds its keys, other than `type` and `worker`, to its members.
  virtual void declare(Options& /*options*/) {}
  /// Throws `ConfigError` for keys that do not go together.
  virtual void validate() const {}
};

class Sink;
class Source;
class Transform;

struct TransformContext {
  EsConfig cluster;
  /// The pipeline's, without any wrapper.
  std::shared_ptr<const Source> source;
  /// A record that is dropped goes on as the delete of its document.
  bool drops_delete = false;
  /// The field that the sink takes ids from, if any, and the last transform that may change it.
  std::string id_field;
  const Transform* id_setter = nullptr;
};

struct SourceContext {
  /// Ends once it has caught up, instead of waiting for more.
  bool once = true;
  /// If not empty, each record's `id` comes from this field. Only for a source that `picks_ids`.
  std::string id_field;
  /// Where the records go, for a source that remembers what it has sent.
  FileTarget target;
  /// Feeds the progress bar.
  std::shared_ptr<FileProgress> progress;
  /// False if its records are only read by another source, or get their ids further on.
  bool needs_ids = true;
  /// The field that the sink takes versions from, if any.
  std::string version_field;

  /// It gives all that there is, once, and keeps no checkpoint. Only for one that has a `position`,
  /// or for a preview, whose checkpoints are thrown away.
  bool scan = false;
  /// The `position` from before the scan that filled the index. It applies if there is no
  /// checkpoint.
  std::optional<std::string> seed;
  /// How many tasks each transform has.
  std::size_t parallelism = 1;

  EsConfig cluster;
  /// For state beside its checkpoint. Null if the pipeline keeps that in the state directory.
  std::shared_ptr<CheckpointStore> store;
  /// What the sink writes to, which may not exist yet. Empty if that is not one index.
  std::string index;
  /// For a source that `names_indices`: asks the cluster for the index that a rebuild is loading,
  /// and gives empty text if there is none. A change that was received before such an answer is
  /// seen by any later scan. Throws `Unavailable`. Null if the pipeline cannot be rebuilt just now.
  std::function<std::string()> pending_index;
  /// Those that follow it, in order.
  std::vector<std::shared_ptr<const Transform>> transforms;
  /// The index that holds the pipeline's checkpoints.
  std::string checkpoint_index;
  /// It starts a transactional stream, so it must be able to repeat itself.
  bool exact = false;
  /// What the transforms are told, and the sink, for a source that compares what that has stored.
  TransformContext transform_context;
  std::shared_ptr<const Sink> sink;
  /// The user allows it to delete any share of the stored documents.
  bool force = false;
};

class Source : public Step {
 public:
  /// The field that its own settings take the `id` from, if any.
  [[nodiscard]] virtual std::string id_field() const { return {}; }
  /// Whether it can take ids from the field that the sink names.
  [[nodiscard]] virtual bool picks_ids() const { return false; }
  /// Whether its records have ids with no field being named.
  [[nodiscard]] virtual bool gives_ids() const { return false; }
  /// Whether a record's `index` may be set, which then wins over the sink's.
  [[nodiscard]] virtual bool names_indices() const { return false; }
  /// Whether the sink is to equal it, so that a record which a transform drops must be deleted.
  [[nodiscard]] virtual bool mirrors() const { return false; }
  /// Whether it reads each document as it is now, with the time as its version. Such a write wins a
  /// tie, and its dead letters are not retried, since it reads their documents again.
  [[nodiscard]] virtual bool reassembles() const { return false; }
  /// Whether its records with one id must stay in order, whatever the sink needs.
  [[nodiscard]] virtual bool needs_order(const SourceContext& /*context*/) const { return false; }
  /// Whether it gives all that there is when it has no checkpoint, so that it can be rebuilt from.
  [[nodiscard]] virtual bool rereadable() const { return false; }
  /// Where its changes stand now, if it has a `scan` apart from following them.
  [[nodiscard]] virtual std::optional<std::string> position(
      const SourceContext& /*context*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::size_t tasks(const SourceContext& /*context*/) const { return 1; }
  /// The spout emits `source`, `id` and any other fields of a `Record`.
  [[nodiscard]] virtual std::unique_ptr<Spout> make_spout(const SourceContext& context) const = 0;
  /// For `freshet check`: tries what it depends on, and changes nothing. Throws if that fails.
  virtual void check(const SourceContext& /*context*/) const {}
};

/// Has keys at the top of a pipeline file, and changes how its source is read.
class SourceWrapper : public Step {
 public:
  /// Called if the file has the key that the wrapper is registered as.
  [[nodiscard]] virtual std::shared_ptr<const Source> wrap(
      std::shared_ptr<const Source> source) const = 0;
};

/// What a transform does to records.
struct Effects {
  /// The fields, by name or dotted path, that it may set or remove. Nothing means any.
  std::optional<std::vector<std::string>> writes;
  /// Fields that it leaves as they are, with all that is in them, whatever `writes` says.
  std::vector<std::string> keeps;
  /// Whether it may emit no record, or several, for one.
  bool changes_count = true;
  /// Whether a record gives the same result at any time, which a lookup's does not.
  bool repeatable = false;

  [[nodiscard]] bool may_change(std::string_view field) const;
};

class Transform : public Step {
 public:
  [[nodiscard]] virtual Effects effects() const = 0;
  /// The bolt emits `record_fields()` in the order of its input. It changes only `source`, and
  /// passes deletes on as they are.
  [[nodiscard]] virtual std::unique_ptr<Bolt> make_bolt(const TransformContext& context) const = 0;
  /// As `Source::check`.
  virtual void check(const TransformContext& /*context*/, EsTransport& /*cluster*/) const {}
};

/// A transform's bolt from a function, which returns the new document, or nothing to drop it.
std::unique_ptr<Bolt> record_bolt(const TransformContext& context,
                                  std::function<std::optional<Json>(JsonView)> change);

/// `document` with `value` at the dotted `path`, and all else as it was spelled. Throws `BadRecord`
/// if the path leads through something that is no object.
Json with_field(JsonView document, std::string_view path, Value value);

/// What a sink asks of the steps before it.
struct SinkNeeds {
  /// The index that checkpoints belong to. If it is recreated, the source starts again.
  std::string index;
  /// The field that names a document, as it is after the transforms.
  std::string id_field;
  /// The field that holds a document's version, if any.
  std::string version_field;
  /// False for a sink outside the cluster. If the pipeline names no cluster either, its checkpoints
  /// are then files in the state directory.
  bool uses_cluster = true;
  /// Whether records with one id must arrive in order. If not, the sink restores or ignores it.
  bool order = true;
  /// Whether it skips a record whose id it has stored before.
  bool keeps_first_write = false;
  /// If not empty, the sink uses `Flow::stream`, and these fields must be the same in a replay.
  std::vector<std::string> exact_fields;
};

/// The source and the transforms, for a sink to attach itself to with `add_bolt` or `stream`.
class Flow {
 public:
  struct Settings {
    EsConfig cluster;
    std::string checkpoint_index;
    /// The field that ids come from, be it named by the sink or by the source.
    std::string id_field;
    /// Whether the tuples' `id` holds that field. If not, the sink reads it from `source`.
    bool ids_picked = false;
    /// Whether a record's `index` may be set.
    bool indices_named = false;
    /// Whether a record replaces a document that has the same version.
    bool equal_version_wins = false;
    /// If not empty, it is written to in place of the sink's `index`.
    std::string index;
    /// Set when the records are dead letters, which later writes may have overtaken.
    bool retrying = false;
    bool overwrite = false;  ///< The user lets those change documents that exist.
  };

  Flow() = default;
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  virtual ~Flow() = default;

  [[nodiscard]] virtual const Settings& settings() const = 0;
  virtual void add_bolt(std::function<std::unique_ptr<Bolt>()> make) = 0;
  [[nodiscard]] virtual Stream stream(StreamOptions options) = 0;
  /// When retrying: sends only the last letter for each document, where that can be told.
  virtual void keep_last_letters(const std::string& routing_field) = 0;
};

class Sink : public Step {
 public:
  [[nodiscard]] virtual SinkNeeds needs() const { return {}; }
  /// The `settings` and `mappings` that its index is created with, as one object.
  [[nodiscard]] virtual Json index_definition() const { return Json::parse("{}"); }
  /// Throws `ConfigError` if it cannot work with the flow's settings.
  virtual void attach(Flow& flow) const = 0;
  /// As `Source::check`.
  virtual void check(EsTransport& /*cluster*/) const {}
};

}  // namespace freshet::cli
