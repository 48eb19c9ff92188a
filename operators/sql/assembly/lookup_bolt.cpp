#include <freshet/operators/sql/lookup_bolt.hpp>

#include <algorithm>
#include <limits>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/tally.hpp>
#include <freshet/operators/sql/assembly/batch_line.hpp>
#include <freshet/operators/sql/assembly/cached_lookup.hpp>
#include <freshet/operators/sql/assembly/questions.hpp>
#include <freshet/operators/transform/fields/document_editor.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::sql {
namespace {

bool is_partial(const Record& record) {
  return record.action == Value{"update"} || record.action == Value{"upsert"};
}

class LookupWork final : public BatchWork {
 public:
  LookupWork(std::unique_ptr<Lookup> lookup, LookupFields fields, AssemblyOptions options,
             BoltContext& context)
      : fields_{std::move(fields)},
        options_{options},
        component_{context.task().component},
        lookup_{std::move(lookup), fields_.cache},
        out_{context.emitter()},
        tally_{context},
        skipped_{context.counter("skipped")},
        fetched_{context.counter("keys_fetched")},
        cached_{context.counter("keys_cached")} {
    if (!fields_.otherwise && fields_.key != std::vector{fields_.into}) fields_.otherwise.emplace();
  }

  Outcome run(std::span<const Record> records, Clock::time_point now) override {
    auto batch = std::make_unique<Batch>();
    std::int64_t version = std::numeric_limits<std::int64_t>::min();
    for (const Record& record : records) {
      const bool asks = read_key(record);
      batch->asks.push_back(asks);
      batch->questions.ask(parts_);
      if (asks && record.version.kind() == Value::Kind::integer) {
        version = std::max(version, record.version.as_integer());
      }
    }
    const std::span<const JsonView> keys = batch->questions.keys();
    batch->answers = {keys.size(), options_.answer_bytes};
    const std::size_t cached = lookup_.fetch(keys, version, now, batch->answers);
    cached_.add(cached);
    fetched_.add(keys.size() - cached);
    const bool large = batch->answers.bytes() > options_.answer_bytes / 4;
    return {
        [this, batch = std::move(batch)](std::size_t at, const Record& record, Receipt& receipt) {
          emit(*batch, at, record, receipt);
        },
        large};
  }

 private:
  struct Batch {
    Questions questions;
    Answers answers{0, 0};
    std::vector<bool> asks;
  };

  /// Sets `parts_`. False if the record is to pass untouched.
  bool read_key(const Record& record) {
    parts_.assign(fields_.key.size(), JsonView{});
    if (record.is_delete()) return false;
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      if (const auto part = record.source.as_json().find(fields_.key[at])) {
        parts_[at] = *part;
      } else if (is_partial(record) || !fields_.otherwise) {
        return !is_partial(record) && options_.required;
      } else if (!std::exchange(warned_, true)) {
        log::warn("{}: a document has no field {:?}, so nothing is found for it", component_,
                  fields_.key[at]);
      }
    }
    return true;
  }

  void emit(const Batch& batch, std::size_t at, Record record, Receipt& receipt) {
    if (!batch.asks[at]) return out_.emit(record.values(), receipt);
    if (!options_.required || batch.questions.is_answered(at, batch.answers)) {
      editor_.start(record.source.as_json());
      editor_.set(fields_.into,
                  batch.questions.answer(at, batch.answers,
                                         fields_.otherwise.transform(&Json::view), room_));
      record.source = editor_.view();
    } else if (options_.drops_delete) {
      record.action = "delete";
    } else {
      return tally_.count(skipped_, receipt.origin());
    }
    out_.emit(record.values(), receipt);
  }

  LookupFields fields_;
  AssemblyOptions options_;
  std::string component_;

  // For the line's thread.
  CachedLookup lookup_;
  std::vector<JsonView> parts_;
  bool warned_ = false;

  // For the task's thread.
  Emitter& out_;
  elasticsearch::Tally tally_;
  transform::DocumentEditor editor_;
  std::string room_;
  Counter& skipped_;

  Counter& fetched_;
  Counter& cached_;
};

}  // namespace

LookupBolt::LookupBolt(LookupMaker make, LookupFields fields, AssemblyOptions options)
    : BatchBolt{options.batch},
      make_{std::move(make)},
      fields_{std::move(fields)},
      options_{options} {
  if (fields_.key.empty()) throw ConfigError{"a lookup needs a key"};
  std::ranges::for_each(fields_.key, transform::require_path);
  transform::require_path(fields_.into);
}

std::unique_ptr<BatchWork> LookupBolt::make_work(BoltContext& context,
                                                 const LookupContext& thread) {
  std::unique_ptr<Lookup> lookup = make_();
  lookup->open(thread);
  return std::make_unique<LookupWork>(std::move(lookup), fields_, options_, context);
}

}  // namespace freshet::sql
