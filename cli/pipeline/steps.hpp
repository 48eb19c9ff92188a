#pragma once

// What a type in a pipeline file implements. Between steps, a record is a tuple with the fields
// `source`, a JSON object, and `id`, which is text or null. See docs/pipeline-files.md.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/cli/options.hpp>
#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/file/file_options.hpp>
#include <freshet/topology/spout.hpp>
#include <freshet/topology/transactional/stream.hpp>

namespace freshet::cli {

inline Fields record_fields() { return {"source", "id"}; }

/// The settings of one source, transform or sink in a file. Once they are read, its `const`
/// functions may be called from any thread. Only `check` may do I/O.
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

struct SourceContext {
  /// Ends once it has caught up, instead of waiting for more.
  bool once = true;
  /// If not empty, each record's `id` comes from this field. Only for a source that `picks_ids`.
  std::string id_field;
  /// Where the records go, for a source that remembers what it has sent.
  FileTarget target;
  /// Feeds the progress bar.
  std::shared_ptr<FileProgress> progress;
};

class Source : public Step {
 public:
  /// The field that its own settings take the `id` from, if any.
  [[nodiscard]] virtual std::string id_field() const { return {}; }
  /// Whether it can take ids from the field that the sink names.
  [[nodiscard]] virtual bool picks_ids() const { return false; }
  /// The spout emits at least `record_fields()`. It has one task.
  [[nodiscard]] virtual std::unique_ptr<Spout> make_spout(const SourceContext& context) const = 0;
  /// For `freshet check`: tries what it depends on, and changes nothing. Throws if that fails.
  virtual void check(const SourceContext& /*context*/) const {}
};

/// What a transform does to records.
struct Effects {
  /// The fields, by name or dotted path, that it may set or remove. Nothing means any.
  std::optional<std::vector<std::string>> writes;
  /// Whether it may emit no record, or several, for one.
  bool changes_count = true;
  /// Whether a record gives the same result at any time, which a lookup's does not.
  bool repeatable = false;

  [[nodiscard]] bool may_change(std::string_view field) const;
};

class Transform : public Step {
 public:
  [[nodiscard]] virtual Effects effects() const = 0;
  /// The bolt emits `record_fields()` in the order of its input, and passes the `id` on.
  [[nodiscard]] virtual std::unique_ptr<Bolt> make_bolt(const EsConfig& cluster) const = 0;
  /// As `Source::check`.
  virtual void check(EsTransport& /*cluster*/) const {}
};

/// A transform's bolt from a function, which returns the new document, or nothing to drop it.
std::unique_ptr<Bolt> record_bolt(std::function<std::optional<Json>(JsonView)> change);

/// `document` with `value` at the dotted `path`, and all else as it was spelled. Throws `BadRecord`
/// if the path leads through something that is no object.
Json with_field(JsonView document, std::string_view path, Value value);

/// What a sink asks of the steps before it.
struct SinkNeeds {
  /// The index that checkpoints belong to. If it is recreated, the source starts again.
  std::string index;
  /// The field that names a document, as it is after the transforms.
  std::string id_field;
  /// Whether records with one id must arrive in order. If not, the sink restores or ignores it.
  bool order = true;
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
  /// Throws `ConfigError` if it cannot work with the flow's settings.
  virtual void attach(Flow& flow) const = 0;
  /// As `Source::check`.
  virtual void check(EsTransport& /*cluster*/) const {}
};

}  // namespace freshet::cli
