#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <freshet/topology/tuple.hpp>

namespace freshet {

/// What a mapper returns. It borrows a tuple's value, a view or a literal, and owns a string, a
/// `Json` or a `JsonObject`, so both of these are safe and the first copies nothing:
///
///     return tuple["id"];
///     return std::format("orders-{}", tuple["year"].as_integer());
class EsValue {
 public:
  /// Null, which means "none".
  EsValue() = default;

  // NOLINTBEGIN(*-explicit-*): a mapper returns what it has.
  template <std::convertible_to<Value> Any>
  EsValue(Any&& value) {
    using Plain = std::remove_cvref_t<Any>;
    if constexpr (std::is_trivially_destructible_v<Plain>) {
      value_ = value;
    } else if constexpr (std::same_as<Plain, std::string>) {
      owned_ = std::forward<Any>(value);
    } else {
      value_ = JsonView{};
      owned_ = Value{value}.data();
    }
  }
  // NOLINTEND(*-explicit-*)

  /// Valid as long as this object, and what it borrows from.
  [[nodiscard]] Value value() const {
    if (!owned_) return value_;
    return value_.is_null() ? Value{*owned_} : Value{JsonView::trusted(*owned_)};
  }

 private:
  Value value_;  // with `owned_`, null for text and any JSON for JSON
  std::optional<std::string> owned_;
};

enum class EsAction : std::uint8_t {
  index,    ///< Stores the document, replacing any that has its id.
  create,   ///< Stores it unless one has its id.
  update,   ///< Merges it into the stored document, which must exist.
  upsert,   ///< Merges it into the stored document, or stores it.
  delete_,  ///< Deletes the document with that id.
};

/// Reads "index", "create", "update", "upsert" or "delete".
std::optional<EsAction> parse_es_action(std::string_view name);

/// The URL parameters of a single-document request, as Storm's mapper gave them.
using EsParams = std::map<std::string, std::string>;

/// Tells which document a tuple is, and where it goes. Each task has its own copy. The answers must
/// depend on the tuple alone, or a replay would write elsewhere. Throw `BadRecord` for a tuple that
/// has none.
class EsTupleMapper {
 public:
  virtual ~EsTupleMapper() = default;

  /// A JSON object, or its text. A delete needs none.
  [[nodiscard]] virtual EsValue source(const Tuple& tuple) const = 0;
  [[nodiscard]] virtual EsValue index(const Tuple& tuple) const = 0;
  /// Sent only to a server that has mapping types. One index takes one type.
  [[nodiscard]] virtual EsValue type(const Tuple& /*tuple*/) const { return {}; }
  /// Text or an integer. With none, the id comes from the tuple's origin.
  [[nodiscard]] virtual EsValue id(const Tuple& /*tuple*/) const { return {}; }

  [[nodiscard]] virtual EsAction action(const Tuple& /*tuple*/) const { return EsAction::index; }
  [[nodiscard]] virtual EsValue routing(const Tuple& /*tuple*/) const { return {}; }
  /// An external version for an index or delete: the highest wins, in whatever order they come.
  [[nodiscard]] virtual EsValue version(const Tuple& /*tuple*/) const { return {}; }
  /// The name of an ingest pipeline.
  [[nodiscard]] virtual EsValue pipeline(const Tuple& /*tuple*/) const { return {}; }
  /// docs/indexing.md lists the names. Any other ends the run.
  [[nodiscard]] virtual EsParams params(const Tuple& /*tuple*/) const { return {}; }

  /// The index, if all tuples go to one; `index` is then not asked. It makes requests smaller, lets
  /// a bad name be refused at once, and gives the index checkpoints of its own.
  [[nodiscard]] virtual std::string fixed_index() const { return {}; }
  /// Called when the topology is built. Throws `ConfigError` if the stream lacks a needed field.
  virtual void check(const Schema& /*input*/) const {}

 protected:
  EsTupleMapper() = default;
  EsTupleMapper(const EsTupleMapper&) = default;
  EsTupleMapper& operator=(const EsTupleMapper&) = default;
};

/// What `DefaultEsTupleMapper` takes for all tuples alike.
struct EsMapping {
  std::string index;                  ///< In place of the tuple's field.
  EsAction action = EsAction::index;  ///< For a tuple that has none.
  std::string pipeline;               ///< For a tuple that has none.
  /// The document's member, by name or dotted path, that holds its external version.
  std::string version_field;
};

/// Reads each answer from the tuple's field of that name. `source` and `index` must be there;
/// `type`, `id`, `action`, `routing`, `version`, `pipeline` and `params` (a JSON object) may be.
///
///     DefaultEsTupleMapper{}
///     DefaultEsTupleMapper{"orders"}
///     DefaultEsTupleMapper{{.index = "orders", .version_field = "revision"}}
class DefaultEsTupleMapper : public EsTupleMapper {
 public:
  DefaultEsTupleMapper() = default;
  explicit DefaultEsTupleMapper(std::string index) : mapping_{.index = std::move(index)} {}
  explicit DefaultEsTupleMapper(EsMapping mapping) : mapping_{std::move(mapping)} {}

  [[nodiscard]] EsValue source(const Tuple& tuple) const override {
    return read(tuple, Field::source);
  }
  [[nodiscard]] EsValue index(const Tuple& tuple) const override {
    return mapping_.index.empty() ? read(tuple, Field::index) : Value{mapping_.index};
  }
  [[nodiscard]] EsValue type(const Tuple& tuple) const override { return read(tuple, Field::type); }
  [[nodiscard]] EsValue id(const Tuple& tuple) const override { return read(tuple, Field::id); }
  [[nodiscard]] EsAction action(const Tuple& tuple) const override {
    const Value name = read(tuple, Field::action);
    return name.is_null() ? mapping_.action : action_named(name);
  }
  [[nodiscard]] EsValue routing(const Tuple& tuple) const override {
    return read(tuple, Field::routing);
  }
  [[nodiscard]] EsValue version(const Tuple& tuple) const override {
    const Value given = read(tuple, Field::version);
    if (!given.is_null() || mapping_.version_field.empty()) return given;
    return version_in_source(tuple);
  }
  [[nodiscard]] EsValue pipeline(const Tuple& tuple) const override {
    const Value given = read(tuple, Field::pipeline);
    return given.is_null() && !mapping_.pipeline.empty() ? Value{mapping_.pipeline} : given;
  }
  [[nodiscard]] EsParams params(const Tuple& tuple) const override {
    const Value given = read(tuple, Field::params);
    return given.is_null() ? EsParams{} : params_in(given);
  }

  [[nodiscard]] std::string fixed_index() const override { return mapping_.index; }
  void check(const Schema& input) const override;

 private:
  enum class Field : std::uint8_t {
    source,
    index,
    type,
    id,
    action,
    routing,
    version,
    pipeline,
    params
  };

  [[nodiscard]] Value read(const Tuple& tuple, Field field) const {
    if (&tuple.schema() != schema_) locate_fields(tuple.schema());
    const std::optional<std::size_t>& position = positions_[std::to_underlying(field)];
    return position ? tuple[*position] : Value{};
  }
  void locate_fields(const Schema& schema) const;
  [[nodiscard]] EsValue version_in_source(const Tuple& tuple) const;
  static EsAction action_named(Value name);
  static EsParams params_in(Value object);

  EsMapping mapping_;
  mutable const Schema* schema_ = nullptr;  // the stream that `positions_` is for
  mutable std::array<std::optional<std::size_t>, std::to_underlying(Field::params) + 1> positions_;
};

}  // namespace freshet
