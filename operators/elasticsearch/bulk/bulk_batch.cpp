#include <freshet/operators/elasticsearch/bulk/bulk_batch.hpp>

#include <format>
#include <memory>

namespace freshet::elasticsearch {

using Effect = Write::Effect;

std::expected<void, std::string> BulkBatch::read(const HttpResponse& response, std::span<Item> sent,
                                                 Attempt attempt) {
  const auto exceptions = read_bulk_reply(response.body, sent.size());
  if (!exceptions) return std::unexpected{exceptions.error()};
  for (Item& item : sent) {
    item.verdict = Verdict::done;
    (*this)[item].effect = Effect::applied;
  }
  for (const BulkException& exception : *exceptions) {
    Item& item = sent[exception.position];
    switch (exception.kind) {
      case BulkException::Kind::noop:
        (*this)[item].effect = Effect::none;
        break;
      case BulkException::Kind::diverted:
        item.verdict = Verdict::reject;
        item.reason = std::make_shared<const std::string>(
            "the data stream refused it, and keeps it in its failure store");
        break;
      case BulkException::Kind::failed:
        judge_failed(item, exception, attempt);
        break;
    }
  }
  return {};
}

/// Some failures mean something else for a certain kind of write.
void BulkBatch::judge_failed(Item& item, const BulkException& exception, Attempt attempt) {
  Write& write = (*this)[item];
  const ServerError& error = exception.error;
  std::string_view advice;
  item.verdict = judge_item(exception.status, error, attempt);

  if (exception.status == 409 && (write.versioned || write.action == EsAction::create)) {
    write.effect = Effect::conflict;
    // A document with a derived id can only be this very record.
    const bool refused = reject_existing_ && !write.versioned && !write.derived_id;
    item.verdict = refused ? Verdict::reject : Verdict::done;
  } else if (error.type == "index_not_found_exception" && write.action == EsAction::delete_ &&
             !write.versioned) {
    item.verdict = Verdict::done;
  } else if (error.type == "invalid_index_name_exception" && write.index->fixed) {
    item.verdict = Verdict::mistake;
  } else if (item.verdict == Verdict::mistake &&
             error.reason.contains("are allowed in data streams")) {
    if (write.derived_id && write.action == EsAction::index && !write.versioned) {
      write.effect = Effect::needs_create;
    }
    advice = "; for a data stream, leave out the id or use the action create";
  } else if (item.verdict == Verdict::mistake &&
             (error.reason.contains("Document ID") || error.cause_reason.contains("time_series"))) {
    advice = "; every document is sent with an id, so use an index that is not for time series";
  }
  if (item.verdict == Verdict::done) return;
  item.reason = std::make_shared<const std::string>(
      std::format(R"(status {} from index "{}": {}{})", exception.status, write.index->name,
                  error.describe(), advice));
}

}  // namespace freshet::elasticsearch
