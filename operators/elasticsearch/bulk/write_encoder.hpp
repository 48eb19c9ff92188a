#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/bulk/write.hpp>
#include <freshet/operators/elasticsearch/bulk/write_settings.hpp>
#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet::elasticsearch {

/// A write's lines in a bulk body, in three parts so that the source is copied only once.
struct WriteText {
  const Route* route = nullptr;
  std::string_view head;
  std::string_view source;
  std::string_view tail;

  [[nodiscard]] std::size_t size() const { return head.size() + source.size() + tail.size(); }
};

/// Turns the `index` action in `text` into a `create`.
void rewrite_as_create(std::string& text);

/// Turns tuples into bulk actions. It lets nothing through that would cost a neighbour its place.
class WriteEncoder {
 public:
  WriteEncoder(std::unique_ptr<EsTupleMapper> mapper, Indices& indices, const Dialect& dialect);

  /// Sets the index and the document of `write`. It is a step of its own so that what is known of
  /// that document can be fetched from memory during the next. Both throw `BadRecord` or
  /// `ConfigError`.
  void identify(const Tuple& tuple, Write& write);
  /// Fills in the rest, but for the receipt. The text is valid until the next tuple, and while
  /// `tuple` is.
  WriteText encode(const Tuple& tuple, Write& write);

 private:
  Index& index_of(const Tuple& tuple);
  std::string_view id_of(const Tuple& tuple, Write& write);
  std::string_view source_of(const Tuple& tuple);
  void start_line(const Write& write, std::string_view id);
  const Route& route_with(const std::string& query);

  std::unique_ptr<EsTupleMapper> mapper_;
  Indices& indices_;
  Dialect dialect_;
  Index* fixed_index_ = nullptr;
  std::map<std::string, Route, std::less<>> routes_;
  const Route* plain_route_ = nullptr;
  JsonChecker checker_;

  EsValue source_;
  std::string line_;
  std::string id_;  // after `identify`, empty if none is given
  std::string name_;
  std::string routing_;
  std::string pipeline_;
};

}  // namespace freshet::elasticsearch
