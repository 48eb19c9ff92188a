#include <freshet/operators/kafka/repair.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

namespace freshet::kafka {

Repair::Repair(const Setting& setting, Records& records, const Doubts& doubts)
    : records_{records},
      ids_come_later_{setting.options.reading.ids_come_later},
      consumer_{setting.config, setting.options.group, "earliest"},
      awaited_chunk_{records.last_chunk()} {
  consumer_.note_success();
  for (const auto& [partition, doubt] : doubts) {
    partitions_[partition] = {.doubt_end = doubt.end, .next = doubt.first};
  }
}

Next Repair::next(SpoutEmitter& out, std::int64_t acked_chunk) {
  if (partitions_.empty()) return Next::finished;
  if (!in_round_) {
    if (acked_chunk < awaited_chunk_) return Next::idle;
    start_round();
  }
  Fetched fetched = consumer_.take();
  if (fetched.empty()) return Next::idle;
  read(out, fetched);
  if (std::ranges::all_of(partitions_ | std::views::values, &Progress::at_end)) end_round();
  return Next::more;
}

void Repair::poll() {
  while (consumer_.next_event()) {
  }
}

/// Assigning drops what was fetched, so the ends that the round finds are newer than its start.
void Repair::start_round() {
  Offsets starts;
  for (const auto& [partition, progress] : partitions_) starts[partition] = progress.next;
  consumer_.assign(starts);
  in_round_ = true;
}

void Repair::read(SpoutEmitter& out, Fetched& fetched) {
  std::vector<Message> changes;
  for (Message& message : fetched.messages) {
    const auto entry = partitions_.find(Partition::of(*message));
    if (entry == partitions_.end()) continue;
    Progress& progress = entry->second;
    progress.next = message->offset + 1;
    const auto record = records_.decode(*message);
    if (!record || (record->id.is_null() && !ids_come_later_)) continue;
    const std::uint64_t id = record->id.hash();
    if (message->offset < progress.doubt_end) {
      progress.suspects.insert(id);
    } else if (progress.suspects.contains(id)) {
      progress.rewritten.insert(id);
      changes.push_back(std::move(message));
    }
  }
  for_each_run(changes, [&](const Partition&, auto run) { records_.emit(run, out); });
  for (auto& [partition, progress] : partitions_) {
    progress.at_end = progress.at_end || fetched.ends.contains(partition);
  }
}

void Repair::end_round() {
  for (Progress& progress : partitions_ | std::views::values) {
    progress.suspects = std::exchange(progress.rewritten, {});
    progress.at_end = false;
  }
  std::erase_if(partitions_, [](const auto& entry) { return entry.second.suspects.empty(); });
  consumer_.unassign();
  in_round_ = false;
  awaited_chunk_ = records_.last_chunk();
}

}  // namespace freshet::kafka
