#pragma once

#include <string>
#include <utility>

#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>

namespace freshet::sql {

/// Maps the records of a `SqlSpout`, whose versions are `external_gte`.
class SyncMapper final : public DefaultEsTupleMapper {
 public:
  /// With `pending_too`, for `ChangeEvents::pending_index`, a record that names an index goes
  /// there.
  explicit SyncMapper(std::string index, bool pending_too = false)
      : DefaultEsTupleMapper{std::move(index)}, pending_too_{pending_too} {}

  [[nodiscard]] std::string fixed_index() const override {
    return pending_too_ ? "" : DefaultEsTupleMapper::fixed_index();
  }
  [[nodiscard]] EsValue index(const Tuple& tuple) const override {
    const Value named = tuple["index"];
    return named.is_null() ? DefaultEsTupleMapper::index(tuple) : EsValue{named};
  }
  [[nodiscard]] EsParams params(const Tuple& tuple) const override {
    if (version(tuple).value().is_null()) return {};
    return {{"version_type", "external_gte"}};
  }

 private:
  bool pending_too_;
};

}  // namespace freshet::sql
