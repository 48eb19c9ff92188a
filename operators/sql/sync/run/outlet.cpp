#include <freshet/operators/sql/sync/run/outlet.hpp>

#include <chrono>
#include <format>
#include <utility>

#include <freshet/operators/sql/sync/sync_options.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::sql::syncing {
namespace {

using Kind = Batch::Kind;

constexpr std::size_t bytes_per_call = std::size_t{128} << 10U;

}  // namespace

void describe_row(std::string_view id, std::string_view original, DeadLetter& letter) {
  const std::uint64_t seed = Value{id}.hash();
  letter.key = {.high = Value{original}.hash(seed), .low = Value{original}.hash(~seed)};
  letter.place = id.empty() ? "" : "id " + log::printable(id);
  letter.set_original(original);
}

void Outlet::begin(Batch batch) {
  batch_ = std::move(batch);
  next_ = 0;
  for (end_ = batch_->size(); end_ > 0 && is_skipped(end_ - 1);) --end_;
  if (!stamps_) return;
  const std::chrono::sys_time time{std::chrono::milliseconds{batch_->version.clock / 1000}};
  stamp_ = std::format(R"(,"{}":"{:%FT%T}Z"}})", index_time_field, time);
}

void Outlet::emit_some(SpoutEmitter& out) {
  for (std::size_t bytes = 0; next_ < end_ && bytes < bytes_per_call; ++next_) {
    if (is_skipped(next_)) continue;
    const Batch::Item item = (*batch_)[next_];
    bytes += item.text.size() + item.id.size();
    emit(item, next_ + 1 == end_, out);
  }
  if (next_ < end_) return;
  std::string{}.swap(batch_->texts);
  emitted_.emplace_back(*std::exchange(batch_, std::nullopt), records_);
}

void Outlet::emit(const Batch::Item& item, bool last, SpoutEmitter& out) {
  const bool twice = !batch_->second_index.empty() && item.kind != Kind::unfit;
  records_ += twice ? 2 : 1;
  const Value message_id = last ? Value{records_} : Value{};
  if (item.kind == Kind::unfit) {
    const JsonView unfit = JsonView::trusted(item.text);
    DeadLetter letter{.reason = unfit["reason"].as_text()};
    describe_row(item.id, unfit["original"].as_text(), letter);
    return out.reject(std::move(letter), message_id);
  }

  Record record{.id = item.id, .version = batch_->version.clock};
  if (!item.text.empty()) record.source = JsonView::trusted(item.text);
  if (item.kind == Kind::removal) {
    record.action = "delete";
  } else if (item.kind == Kind::partial) {
    record.action = "update";
    record.version = {};
  } else if (stamps_) {
    stamped_.assign(item.text, 0, item.text.size() - 1).append(stamp_);
    record.source = JsonView::trusted(stamped_);
  }
  if (twice) {
    out.emit(record.values());
    record.index = batch_->second_index;
  }
  last ? out.emit(record.values(), message_id) : out.emit(record.values());
}

std::optional<Batch> Outlet::take_written() {
  if (emitted_.empty() || emitted_.front().records > acked_) return std::nullopt;
  std::optional<Batch> batch{std::move(emitted_.front().batch)};
  emitted_.pop_front();
  return batch;
}

}  // namespace freshet::sql::syncing
