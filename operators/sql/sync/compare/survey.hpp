#pragma once

#include <cstdint>

#include <freshet/operators/sql/sync/compare/comparer.hpp>
#include <freshet/operators/sql/sync/read/row_reader.hpp>

namespace freshet::sql::syncing {

/// Compares all rows and all documents, a little at a time. The two sides need not agree on an
/// order: it looks up each row's document, and then each document's row.
class Survey {
 public:
  /// Without `all_documents`, it does not look for those that have no row.
  Survey(RowReader& reader, Comparer& comparer, bool all_documents,
         DifferenceListener listener = {});

  /// False once it is through.
  bool step();
  [[nodiscard]] Findings& findings() { return findings_; }

 private:
  enum class Stage : std::uint8_t { rows, listing, documents, done };

  void compare_page();
  void list_page();
  void look_for_rows();
  void note(Difference difference, std::string_view id);

  RowReader& reader_;
  Comparer& comparer_;
  bool all_documents_;
  DifferenceListener listener_;
  Stage stage_ = Stage::rows;
  Scan scan_;
  IdList listed_;
  Findings findings_;
};

}  // namespace freshet::sql::syncing
