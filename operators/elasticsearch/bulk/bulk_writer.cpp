#include <freshet/operators/elasticsearch/bulk/bulk_writer.hpp>

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/order_rules.hpp>

namespace freshet::elasticsearch {
namespace {

using Item = Batch::Item;
using Effect = Write::Effect;

struct Mark {};
using DocumentSet = DocumentTable<Mark>;

bool is_final(const Item& item) {
  return item.verdict == Verdict::done || item.verdict == Verdict::reject;
}

ParkedWrite take_out(BulkBatch& batch, const Item& item) {
  return {.write = std::move(batch[item]),
          .route = &batch.route(),
          .text = std::string{batch.text(item)}};
}

/// The line after the action's, or else that one.
std::string_view content_of(std::string_view text) {
  text.remove_suffix(1);
  return text.substr(text.find('\n') + 1);
}

}  // namespace

BulkWriter::BulkWriter(const EsIndexOptions& options, BoltContext& context,
                       std::uint32_t jitter_seed)
    : options_{options},
      inputs_{context.inputs()},
      indexed_{context.counter("indexed")},
      deleted_{context.counter("deleted")},
      skipped_{context.counter("skipped")},
      replaced_{context.counter("replaced")},
      retries_{context.counter("retries")},
      tally_{context},
      history_{inputs_.order == Order::kept ? std::nullopt : std::make_optional<History>(context)},
      gate_{history_ ? &*history_ : nullptr},
      pump_{options.requests,
            [this] {
              Owner& owner = *this;
              return std::make_unique<BulkBatch>(owner, options_.reject_existing);
            },
            sizeof(Write), jitter_seed} {}

void BulkWriter::submit(Write& write, const WriteText& text) {
  if (write.ordered && history_) {
    if (write.receipt.stale()) return;
    if (!history_->arrive(write)) refuse_late_write(inputs_);
    if (history_->superseded(write)) {
      skip(write);
      return;
    }
    write.plain = write.plain && history_->is_latest(write);
  }
  BulkBatch& batch = room_for(*text.route, text.size());
  if (!write.ordered || gate_.admit(write, batch.number())) {
    batch.push(std::move(write));
    pump_.add({text.head, text.source, text.tail});
    return;
  }
  if (write.plain && write.replaces()) contended_ = write.index;
  ParkedWrite parked{.write = std::move(write), .route = text.route};
  parked.text.reserve(text.size());
  parked.text.append(text.head).append(text.source).append(text.tail);
  gate_.park(std::move(parked));
}

void BulkWriter::advance(Clock::time_point now) {
  retries_.add(pump_.retries() - std::exchange(counted_retries_, pump_.retries()));
  const std::size_t before = pump_.bytes();
  for (ParkedWrite& parked : for_data_streams_) send(parked);
  for_data_streams_.clear();
  gate_.release(*this, now);
  // These have waited already, and no more input may come to push them out.
  if (pump_.bytes() != before) pump_.hurry();
}

void BulkWriter::drop_stale(Clock::time_point now) {
  pump_.review(now);
  gate_.drop_stale();
}

std::string BulkWriter::waiting(Clock::time_point now) const {
  if (std::string reason = pump_.waiting(now); !reason.empty()) return reason;
  if (gate_.bytes() == 0) return {};
  if (gate_.holds_all()) return "requests of the last run may still land";
  return gate_.holds_after(now) ? "a request that got no reply may still land" : "";
}

void BulkWriter::conclude(BulkBatch& batch, std::span<Item> items, std::size_t sent,
                          Clock::time_point now) {
  const bool clean = std::ranges::all_of(items.first(sent), is_final);
  if (!clean) {
    hold_abandoned(batch, items.first(sent), now);
    skip_replaced(batch, items.first(sent));
  }

  // A write that has to be sent again keeps its document to itself. Later ones in the batch go
  // back to wait for it, even if the server has applied them, so it can never overtake them.
  DocumentSet stuck;
  std::list<ParkedWrite> put_back;
  constexpr std::size_t lookahead = 8;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at + lookahead < items.size()) gate_.prefetch(batch[items[at + lookahead]]);
    Item& item = items[at];
    if (item.finished) continue;
    const Write& write = batch[item];
    if (!clean && write.ordered && !write.receipt.stale() &&
        stuck.find(write.document) != nullptr) {
      put_back.push_back(take_out(batch, item));
      item.finished = true;
      continue;
    }
    item.finished = settle(batch, item, at < sent);
    if (!item.finished && at < sent && write.ordered) stuck[write.document];
  }
  gate_.put_back(std::move(put_back));
}

void BulkWriter::hold_abandoned(BulkBatch& batch, std::span<Item> sent, Clock::time_point now) {
  std::vector<DocumentKey> documents;
  for (const Item& item : sent) {
    if (item.verdict != Verdict::lost) continue;
    Write& write = batch[item];
    write.uncertain = true;
    if (write.ordered) documents.push_back(write.document);
  }
  gate_.hold(std::move(documents), now + options_.grace_period);
}

/// A failed write needs no retry if a later one in its request has replaced the whole document.
void BulkWriter::skip_replaced(BulkBatch& batch, std::span<Item> sent) {
  DocumentSet replaced;
  for (Item& item : sent | std::views::reverse) {
    Write& write = batch[item];
    if (!write.ordered) continue;
    const DocumentKey key = write.document.with(write.routing);
    if (item.verdict == Verdict::done) {
      if (write.replaces() && write.effect == Effect::applied) replaced[key];
    } else if (!is_final(item) && replaced.find(key) != nullptr) {
      gate_.finish(write, false);
      skip(write);
      item.finished = true;
    }
  }
}

/// False if the write is still to be sent.
bool BulkWriter::settle(BulkBatch& batch, const Item& item, bool answered) {
  Write& write = batch[item];
  const bool final = answered && is_final(item);
  if (!final && !write.receipt.stale()) {
    if (write.effect != Effect::needs_create) return false;
    write.index->data_stream = true;
    write.action = EsAction::create;
    write.effect = Effect::applied;
    rewrite_as_create(for_data_streams_.emplace_back(take_out(batch, item)).text);
    return true;
  }
  const bool done = final && item.verdict == Verdict::done;
  if (write.ordered) gate_.finish(write, done);
  if (done) {
    confirm(write);
  } else if (final) {
    write.receipt.reject(*item.reason, content_of(batch.text(item)));
  } else {
    write.receipt = {};
  }
  return true;
}

void BulkWriter::confirm(Write& write) {
  write.index->written = true;
  const bool met_itself = write.effect == Effect::conflict && write.uncertain;
  if (write.effect != Effect::applied && !met_itself) {
    skip(write);
    return;
  }
  tally_.count(write.action == EsAction::delete_ ? deleted_ : indexed_, write.receipt.origin());
  write.receipt.ack();
}

std::uint32_t BulkWriter::batch_for(const ParkedWrite& parked) {
  return room_for(*parked.route, parked.text.size()).number();
}

void BulkWriter::send(ParkedWrite& parked) {
  room_for(*parked.route, parked.text.size()).push(std::move(parked.write));
  pump_.add({parked.text});
}

void BulkWriter::skip(Write& write) {
  tally_.count(skipped_, write.receipt.origin());
  write.receipt.ack();
}

void BulkWriter::skip_covered(Write& write) {
  const std::uint64_t before = skipped_.value();
  skip(write);
  replaced_.add(skipped_.value() - before);
}

}  // namespace freshet::elasticsearch
