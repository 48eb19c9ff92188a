#pragma once

// Storm's tuples have whatever fields their components declare. These turn them into a pipeline's
// records, and back.

#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/multilang/protocol/values.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::cli {

/// Makes records of the tuples of one stream.
///
/// With a field `source`, the fields are those of a `Record`, and others are passed over. Without,
/// each is a member of the document, and `id` names it too.
class RecordMaker {
 public:
  explicit RecordMaker(Fields fields);

  /// It borrows from `values`, `base` and this object, until the next call. The members of a
  /// tuple without `source` are set in `base`. Throws `BadRecord`.
  Record make(Values values, JsonView base = JsonView::trusted("{}"));

 private:
  Value document_in(Value source);

  const Schema& schema_;
  bool has_source_;
  RecordReader reader_;
  JsonChecker checker_;
  JsonObject document_;
  std::string id_;
};

/// Makes tuples of records. A field is the record's own of that name or, if that is null, the
/// document's member at that name or dotted path.
class TupleMaker {
 public:
  explicit TupleMaker(Fields fields);

  /// It borrows from `record` and this object, until the next call.
  Values make(const Record& record);

 private:
  Fields fields_;
  std::vector<std::optional<std::size_t>> own_;  // positions in the record
  std::string array_;
  multilang::ValueReader values_;
};

/// A record that is more than a document is stored whole, where `freshet retry` leaves it alone.
void describe_record(const Tuple& record, DeadLetter& letter);
/// Marks a letter whose `original` is no document.
void forbid_retry(DeadLetter& letter);

}  // namespace freshet::cli
