#include <freshet/operators/sql/sync/compare/survey.hpp>

#include <chrono>
#include <utility>

namespace freshet::sql::syncing {

Survey::Survey(RowReader& reader, Comparer& comparer, bool all_documents,
               DifferenceListener listener)
    : reader_{reader},
      comparer_{comparer},
      all_documents_{all_documents},
      listener_{std::move(listener)} {}

bool Survey::step() {
  switch (stage_) {
    case Stage::rows:
      compare_page();
      break;
    case Stage::listing:
      list_page();
      break;
    case Stage::documents:
      look_for_rows();
      break;
    case Stage::done:
      break;
  }
  return stage_ != Stage::done;
}

void Survey::compare_page() {
  const Batch page = reader_.page(scan_, std::chrono::minutes{1}, Comparer::batch_size);
  findings_.rows += page.size();
  comparer_.compare(page, [this](Difference what, std::string_view id) { note(what, id); });
  if (scan_.finished) stage_ = all_documents_ ? Stage::listing : Stage::done;
}

void Survey::list_page() {
  bool more = true;
  comparer_.patience().run([&] {
    IdList listed = std::exchange(listed_, {});  // after an exception, the listing starts anew
    more = comparer_.replica().list(listed);
    listed_ = std::move(listed);
  });
  if (more) return;
  findings_.stored = listed_.size();
  stage_ = Stage::documents;
}

void Survey::look_for_rows() {
  for (const std::string& id : reader_.without_row(listed_.take(Comparer::batch_size))) {
    note(Difference::extra, id);
  }
  if (listed_.empty()) stage_ = Stage::done;
}

void Survey::note(Difference difference, std::string_view id) {
  (difference == Difference::extra ? findings_.extra : findings_.outdated).add(id);
  if (difference == Difference::missing) ++findings_.missing;
  if (difference == Difference::different) ++findings_.different;
  if (listener_) listener_(difference, id);
}

}  // namespace freshet::sql::syncing
