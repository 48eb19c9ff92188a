#include <freshet/tests/simulation/operators.hpp>

#include <deque>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;
using Flaw = Job::Flaw;

Fields record_fields() { return {"source", "id", "action", "version", "record"}; }

std::vector<Value> values_of(const Job& job, std::size_t number) {
  const Job::Record& record = job.records[number];
  const Value version = job.kind == Job::Kind::versioned ? Value{number} : Value{};
  return {record.source.view(), record.id, record.action, version, number};
}

std::size_t number_in(Value value) { return static_cast<std::size_t>(value.as_integer()); }

bool fault_is_due(Surroundings& surroundings) {
  if (surroundings.faults_left == 0 || !surroundings.scheduler.random().one_in(25)) return false;
  --surroundings.faults_left;
  surroundings.tally.add(Tally::Kind::operator_faults);
  return true;
}

class RecordSpout final : public Spout {
 public:
  RecordSpout(Surroundings& surroundings, std::size_t node)
      : surroundings_{surroundings},
        job_{surroundings.job},
        random_{surroundings.scheduler.random()},
        node_{node} {}

  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = record_fields(),
            .replay = job_.kind == Job::Kind::versioned ? Replay::by_spout : Replay::in_order};
  }

  void open(SpoutContext& context) override {
    context_ = &context;
    longest_pause_ = random_.pick({0ms, 10ms, 150ms});
    const bool brokered = job_.kind == Job::Kind::brokered || job_.kind == Job::Kind::versioned;
    if (!brokered) checkpoint_ = &context.checkpoint();
    const std::size_t first = brokered ? 0 : std::stoul(checkpoint_->position().value_or("0"));
    for (std::size_t number = first; number < job_.records.size(); ++number) {
      const Job::Record& record = job_.records[number];
      if (record.spout != node_ || record.task != context.task().index) continue;
      if (!brokered || !surroundings_.acked.contains(number)) unread_.push_back(number);
    }
  }

  Next next(SpoutEmitter& out) override {
    if (unread_.empty()) return Next::finished;
    if (context_->now() < paused_until_) return Next::idle;
    if (fault_is_due(surroundings_)) throw Unavailable{"the input is away"};
    const std::size_t number = unread_.front();
    unread_.pop_front();
    if (job_.records[number].flaw == Flaw::unreadable) {
      out.reject({.key = {.high = 1, .low = number}, .original = std::to_string(number)}, number);
    } else {
      out.emit(values_of(job_, number), number);
    }
    if (checkpoint_ != nullptr && random_.one_in(2)) checkpoint_->mark(std::to_string(number + 1));
    if (random_.one_in(4)) paused_until_ = context_->now() + random_.up_to(longest_pause_);
    return Next::more;
  }

  void ack(Value id) override { surroundings_.acked.insert(number_in(id)); }
  void fail(Value id) override { unread_.push_back(number_in(id)); }
  void describe(const Tuple& record, DeadLetter& letter) const override {
    letter.set_original(std::to_string(record["record"].as_integer()));
  }

 private:
  Surroundings& surroundings_;
  const Job& job_;
  Random& random_;
  std::size_t node_;
  SpoutContext* context_ = nullptr;
  Checkpoint* checkpoint_ = nullptr;
  std::deque<std::size_t> unread_;
  Clock::duration longest_pause_{};
  Clock::time_point paused_until_;
};

/// Passes its tuples on in order, and now and then fails in one of the ways that a bolt can.
class FickleBolt final : public Bolt {
 public:
  FickleBolt(Surroundings& surroundings, std::size_t node)
      : surroundings_{surroundings},
        job_{surroundings.job},
        random_{surroundings.scheduler.random()},
        node_{node} {}

  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = record_fields()}; }
  void prepare(BoltContext& context) override { context_ = &context; }

  void execute(const Tuple& input, Emitter& out) override {
    const std::size_t number = number_in(input["record"]);
    if (const Job::Record& record = job_.records[number]; record.flawed_in == node_) {
      if (record.flaw == Flaw::rejected) throw BadRecord{"it is bad"};
      if (record.flaw == Flaw::throws) throw std::runtime_error{"it always throws"};
    }
    const bool faulty = fault_is_due(surroundings_);
    if (faulty && random_.one_in(2) && !survives_fault(out)) return;
    if (node().batch == 0) {
      emit(number, out, {});
      if (faulty) survives_fault(out);
      return;
    }
    held_.emplace_back(number, out.hold());
    if (held_.size() >= node().batch) {
      flush(out);
    } else if (held_.size() == 1) {
      context_->after(random_.up_to(30ms), [this] { flush(context_->emitter()); });
    }
  }

  void flush(Emitter& out) override {
    std::vector<Receipt> anchors;
    for (auto& [number, receipt] : held_) {
      anchors.push_back(std::move(receipt));
      emit(number, out,
           std::span{anchors}.last(node().joins_anchors && anchors.size() > 1 ? 2 : 1));
    }
    held_.clear();
    for (Receipt& anchor : anchors) anchor.ack();
  }

  void rewound() override {
    std::erase_if(held_, [](const auto& entry) { return entry.second.stale(); });
    std::erase_if(forgotten_, [](const Receipt& receipt) { return receipt.stale(); });
  }

 private:
  [[nodiscard]] const Job::Node& node() const { return job_.nodes[node_]; }

  void emit(std::size_t number, Emitter& out, std::span<Receipt> anchors) const {
    for (std::size_t copy = 0; copy < node().copies; ++copy) {
      out.emit(values_of(job_, number), {.anchors = anchors});
    }
  }

  /// True if the tuple is only held up.
  bool survives_fault(Emitter& out) {
    switch (random_.below(7)) {
      case 0:
        surroundings_.scheduler.sleep(random_.up_to(300ms));
        return true;
      case 1:
        context_->set_full(true);
        context_->after(random_.up_to(300ms), [this] { context_->set_full(false); });
        return true;
      case 2:
        out.hold().fail("not now");
        return false;
      case 3:
        std::ignore = out.hold();
        return false;
      case 4:
        forgotten_.push_back(out.hold());
        return false;
      case 5:
        if (surroundings_.throws_left == 0) break;
        --surroundings_.throws_left;
        throw std::runtime_error{"it throws this time"};
      default:
        break;
    }
    throw Unavailable{"a service is away"};
  }

  Surroundings& surroundings_;
  const Job& job_;
  Random& random_;
  std::size_t node_;
  BoltContext* context_ = nullptr;
  std::vector<std::pair<std::size_t, Receipt>> held_;
  std::vector<Receipt> forgotten_;
};

}  // namespace

std::unique_ptr<Spout> make_spout(Surroundings& surroundings, std::size_t node) {
  return std::make_unique<RecordSpout>(surroundings, node);
}

std::unique_ptr<Bolt> make_bolt(Surroundings& surroundings, std::size_t node) {
  return std::make_unique<FickleBolt>(surroundings, node);
}

}  // namespace freshet::simulation
