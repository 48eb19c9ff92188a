#include <freshet/topology/transactional/state_bolt.hpp>

#include <algorithm>
#include <format>
#include <utility>
#include <vector>

#include <freshet/topology/transactional/commit_signal.hpp>

namespace freshet::transactional {
namespace {

class CommitCollector final : public StateCollector {
 public:
  CommitCollector(const Transaction& transaction, Emitter& out, const Receipt& signal)
      : transaction_{transaction}, out_{out}, signal_{signal} {}

  [[nodiscard]] const Transaction& transaction() const override { return transaction_; }
  void emit(Values values) override { out_.emit(values); }
  void reject(const Tuple& tuple, std::string_view reason) override {
    out_.reject_withheld(signal_, tuple.origin().sequence, reason);
  }

 private:
  const Transaction& transaction_;
  Emitter& out_;
  const Receipt& signal_;
};

std::uint64_t sequence_of(const Tuple& tuple) { return tuple.origin().sequence; }

void sort_by_origin(std::vector<Tuple>& tuples) {
  const auto place = [](const Tuple& tuple) {
    return std::pair{tuple.origin().sequence, tuple.origin().ordinal};
  };
  if (!std::ranges::is_sorted(tuples, {}, place)) std::ranges::stable_sort(tuples, {}, place);
}

}  // namespace

StateBolt::StateBolt(const MakeFactory& make_factory, StateUse use, Projection projection,
                     Update update, Fields new_fields)
    : factory_{make_factory()},
      use_{std::move(use)},
      projection_{std::move(projection)},
      update_{std::move(update)},
      new_fields_{std::move(new_fields)} {}

void StateBolt::execute(const Tuple& input, Emitter& out) {
  if (!follow_epoch(input)) return;
  if (input.stream() == CommitSignal::stream) {
    commit(input, out);
  } else {
    buffer_.add(projection_.schema(), projection_.of(input), input.origin());
  }
}

bool StateBolt::follow_epoch(const Tuple& input) {
  const Origin& origin = input.origin();
  if (origin.source == Origin::no_source || origin.source != source_.value_or(origin.source)) {
    throw ConfigError{std::format(
        R"(a tuple from "{}" belongs to no batch: anchor each to a record of the stream's spout)",
        input.component())};
  }
  source_ = origin.source;
  if (origin.epoch > epoch_) {
    epoch_ = origin.epoch;
    buffer_.tuples().clear();
  }
  return origin.epoch == epoch_;
}

void StateBolt::commit(const Tuple& input, Emitter& out) {
  const CommitSignal signal = CommitSignal::in(input);
  std::vector<Tuple>& tuples = buffer_.tuples();
  sort_by_origin(tuples);
  // What lies before the batch is committed already, and came again only as a probe.
  const auto first = std::ranges::lower_bound(tuples, signal.first_sequence, {}, sequence_of);
  const auto end = std::ranges::lower_bound(tuples, signal.end_sequence, {}, sequence_of);

  Receipt receipt = out.hold();
  CommitCollector collector{signal.transaction, out, receipt};
  try {
    state_->begin_commit(signal.transaction);
    if (first != end) update_(*state_, {first, end}, collector);
    state_->commit(signal.transaction);
  } catch (const BadRecord& error) {
    // Left to the runtime, the signal would be the dead letter, and the batch count as committed.
    throw FatalError{std::format(
        "transaction {} cannot be committed: {}; to set one record aside, call reject() for it",
        signal.transaction.txid, error.what())};
  }
  tuples.erase(tuples.begin(), end);
  receipt.ack();
}

}  // namespace freshet::transactional
