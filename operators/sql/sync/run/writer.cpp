#include <freshet/operators/sql/sync/run/writer.hpp>

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace freshet::sql::syncing {

Writer::Writer(const SourceQuery& source, const SyncOptions& options, const TaskInfo& task,
               const Patience& patience, Handoff& handoff)
    : options_{options},
      patience_{patience},
      handoff_{handoff},
      session_{source.database, Access::read, patience.stop, patience.on_wait},
      reader_{session_, source},
      lineages_{lineages_of(session_, source)},
      events_{source, options.events.format, lineages_},
      lifetime_{options.gc_deletes} {
  if (!options.mirror.replica) return;
  comparer_.emplace(options.mirror, task, patience);
  protect_at_ = Clock::now();
  protect_deletes();
}

void Writer::protect_deletes() {
  if (!protect_at_ || Clock::now() < *protect_at_) return;
  std::optional<std::chrono::milliseconds> kept;
  patience_.run([&] { kept = comparer_->replica().keep_deletes(options_.gc_deletes, {}); });
  lifetime_ = kept.value_or(lifetime_);
  protect_at_ = kept ? std::nullopt : std::optional{Clock::now() + std::chrono::seconds{1}};
}

void Writer::push(Batch batch) {
  if (batch.version.clock != 0) batch.expires = batch.version.taken + lifetime_;
  handoff_.push(std::move(batch));
}

void Writer::write_some(IdList& ids, const std::string& second_index) {
  for (std::vector<std::string> some = ids.take(reader_.fetch_size()); !some.empty();) {
    Batch batch = reader_.fetch(some);
    batch.second_index = second_index;
    push(std::move(batch));
  }
}

void Writer::write(IdList ids, const std::string& second_index) {
  while (!ids.empty()) write_some(ids, second_index);
}

void Writer::write_if_different(IdList ids) {
  if (!comparer_ || ids.empty()) return write(std::move(ids));
  handoff_.await_settled();
  while (!ids.empty()) {
    IdList outdated;
    for (std::vector<std::string> some = ids.take(reader_.fetch_size()); !some.empty();) {
      comparer_->compare(reader_.fetch(some),
                         [&](Difference, std::string_view id) { outdated.add(id); });
    }
    write(std::move(outdated));
  }
}

std::string Writer::pending_index() {
  std::string pending;
  if (!options_.events.pending_index) return pending;
  patience_.run([&] {
    pending = options_.events.pending_index();
    if (pending.empty() || pending == last_pending_ || !comparer_) return;
    comparer_->replica().keep_deletes(options_.gc_deletes, pending);
    last_pending_ = pending;
  });
  return pending;
}

bool Writer::serve(Request request) {
  const std::string pending = pending_index();
  // An index that is being loaded may not have the document yet.
  const bool partials = options_.events.format.partial && comparer_ && pending.empty();
  Changes changes = events_.read(request.events, partials);
  changes.documents.append_range(request.ids | std::views::as_rvalue);
  for (const auto some : changes.partials | std::views::chunk(reader_.fetch_size())) {
    update(some, changes.documents);
  }

  IdList ids;
  for (const std::string& id : changes.documents) ids.add(id);
  for (auto [lineage, rows] : std::views::zip(lineages_ | std::views::drop(1), changes.joined)) {
    lineage.resolve(session_, std::move(rows), ids);
  }
  write(std::move(ids), pending);

  if (changes.unfit.size() > 0) push(std::move(changes.unfit));
  request.unfit.events = request.events_end;
  push(std::move(request.unfit));
  return changes.unnamed;
}

/// An update has no version, so nothing else may be on its way to the same document.
void Writer::update(std::span<const Changes::Partial> partials,
                    std::vector<std::string>& to_assemble) {
  handoff_.await_settled();
  Batch all;
  for (const auto& [id, fields] : partials) all.add({Batch::Kind::partial, id, fields.text()});
  for (const auto& [partial, possible] : std::views::zip(partials, comparer_->can_update(all))) {
    if (!possible) to_assemble.push_back(partial.id);
  }
  const std::unordered_set<std::string_view> assembled{to_assemble.begin(), to_assemble.end()};
  Batch batch;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (!assembled.contains(all.id(at))) batch.add(all[at]);
  }
  push(std::move(batch));
  handoff_.await_settled();
}

}  // namespace freshet::sql::syncing
