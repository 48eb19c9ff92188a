#include <freshet/operators/sql/sync/compare/comparer.hpp>

#include <ranges>
#include <utility>

namespace freshet::sql::syncing {
namespace {

Draft draft_of(const Batch::Item& item) {
  Draft draft{.id = std::string{item.id}, .document = std::string{item.text}};
  if (item.kind == Batch::Kind::removal) draft.state = Draft::State::absent;
  if (item.kind == Batch::Kind::unfit) draft.state = Draft::State::unfit;
  return draft;
}

}  // namespace

Comparer::Comparer(const Mirror& mirror, TaskInfo task, Patience patience)
    : mirror_{mirror},
      task_{std::move(task)},
      patience_{std::move(patience)},
      ignored_{mirror.ignored_fields},
      replica_{mirror.replica(patience_.stop)} {
  ignored_.emplace_back(index_time_field);
}

std::vector<Draft> Comparer::assemble(const Batch& batch) {
  std::vector<Draft> drafts;
  drafts.reserve(batch.size());
  for (std::size_t at = 0; at < batch.size(); ++at) drafts.push_back(draft_of(batch[at]));
  // After an exception they may hold some of the drafts, so they go with those.
  std::vector<std::unique_ptr<InlineBolt>> transforms = std::exchange(transforms_, {});
  for (const auto& make : mirror_.transforms | std::views::drop(transforms.size())) {
    transforms.push_back(std::make_unique<InlineBolt>(make(), task_, patience_.stop));
  }
  for (const auto& transform : transforms) transform->transform(drafts, batch.version.clock);
  transforms_ = std::move(transforms);
  return drafts;
}

Comparer::Sides Comparer::both_sides(const Batch& batch) {
  Sides sides;
  if (batch.size() == 0) return sides;
  patience_.run([&] { sides.drafts = assemble(batch); });
  const auto ids =
      sides.drafts | std::views::transform(&Draft::id) | std::ranges::to<std::vector>();
  patience_.run([&] { sides.stored = replica_->get(ids); });
  return sides;
}

std::vector<bool> Comparer::can_update(const Batch& batch) {
  const auto [drafts, documents] = both_sides(batch);
  std::vector<bool> answers;
  for (const auto& [draft, stored] : std::views::zip(drafts, documents)) {
    answers.push_back(stored && draft.state == Draft::State::present);
  }
  return answers;
}

void Comparer::compare(const Batch& batch, const DifferenceListener& found) {
  const auto [drafts, documents] = both_sides(batch);
  for (const auto& [draft, stored] : std::views::zip(drafts, documents)) {
    if (draft.state == Draft::State::absent) {
      if (stored) found(Difference::extra, draft.id);
    } else if (!stored) {
      found(Difference::missing, draft.id);
    } else if (draft.state == Draft::State::unfit ||
               !replica_->holds(*stored, JsonView::trusted(draft.document), ignored_)) {
      found(Difference::different, draft.id);
    }
  }
}

}  // namespace freshet::sql::syncing
