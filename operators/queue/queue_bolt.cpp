#include <freshet/operators/queue/queue_bolt.hpp>

#include <algorithm>
#include <deque>
#include <format>
#include <mutex>
#include <utility>
#include <vector>

#include <freshet/operators/queue/encoder.hpp>

namespace freshet {
namespace {

constexpr std::chrono::seconds silence_worth_telling{5};

/// Keeps the changes to one document on one task, and so in order.
class ById final : public CustomGrouping {
 public:
  explicit ById(const QueueBoltOptions& options)
      : encoder_{std::make_unique<queue::Encoder>(options)} {}

  void choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) override {
    const std::string_view id = encoder_->encode(tuple).id;
    chosen.push_back((id.empty() ? Value{tuple.origin().sequence} : Value{id}).hash() % tasks);
  }

 private:
  std::unique_ptr<queue::Encoder> encoder_;
};

}  // namespace

class QueueBolt::Task : public std::enable_shared_from_this<Task> {
 public:
  Task(BoltContext& context, std::string name, const QueueBoltOptions& options)
      : context_{context},
        name_{std::move(name)},
        buffer_bytes_{options.buffer_bytes},
        queued_{context.counter("queued")},
        encoder_{options},
        post_{context.poster()} {}

  void connect(const queue::Destination& destination) {
    sender_ = destination.connect([this](std::string trouble) {
      on_own_thread([trouble = std::move(trouble)](Task& task) { task.trouble_ = trouble; });
    });
    context_.every(std::chrono::seconds{1}, [weak = weak_from_this()] {
      if (const auto task = weak.lock()) task->show_waiting();
    });
  }

  void execute(const Tuple& input, Emitter& out) {
    QueueMessage message = encoder_.encode(input);
    if (message.id.empty()) {
      message.id = stamp(input.origin());
    } else if (!message.version) {
      require_order();
    }
    if (held_.empty()) heard_at_ = context_.now();
    const std::uint64_t number = first_held_ + held_.size();
    const std::size_t bytes = queue::weight_of(message);
    held_.push_back({.receipt = out.hold(), .bytes = bytes});
    held_bytes_ += bytes;
    if (held_bytes_ >= buffer_bytes_) context_.set_full(true);
    sender_->send(message, [this, number](Confirmation result) {
      const std::scoped_lock lock{mutex_};
      if (answers_.empty()) on_own_thread([](Task& task) { task.settle(); });
      answers_.emplace_back(number, std::move(result));
    });
  }

 private:
  struct Held {
    Receipt receipt;
    std::size_t bytes;
  };

  void on_own_thread(auto work) {
    post_([weak = weak_from_this(), work = std::move(work)] {
      if (const auto task = weak.lock()) work(*task);
    });
  }

  std::string_view stamp(const Origin& origin) {
    if (!origin.key) {
      throw ConfigError{
          "a record has no id, so a replay would double it: emit it with an id or a message id"};
    }
    stamp_.clear();
    origin.append_id(stamp_);
    return stamp_;
  }

  void require_order() const {
    const BoltInputs& inputs = context_.inputs();
    if (inputs.order <= Order::by_key || inputs.unordered) return;
    throw ConfigError{std::format(
        R"("{}" mixes up the order of records, so bolt "{}" could queue an old document after a )"
        "new one: group by the id, give versions, or call unordered()",
        inputs.disordered_by, inputs.bolt)};
  }

  void settle() {
    const auto answers = [&] {
      const std::scoped_lock lock{mutex_};
      return std::exchange(answers_, {});
    }();
    for (const auto& [number, result] : answers) {
      Held& held = held_[number - first_held_];
      held_bytes_ -= held.bytes;
      settle(held.receipt, result);
    }
    for (; !held_.empty() && !held_.front().receipt; ++first_held_) held_.pop_front();
    heard_at_ = context_.now();
    context_.set_full(held_bytes_ >= buffer_bytes_);
  }

  void settle(Receipt& receipt, const Confirmation& result) {
    if (result) {
      has_succeeded_ = true;
      if (!receipt.stale()) queued_.add();
      return receipt.ack();
    }
    const auto& [kind, reason] = result.error();
    if (kind == SendFailure::Kind::bad_message) return receipt.reject(reason);
    if (!has_succeeded_) throw FatalError{std::format("{} takes no messages: {}", name_, reason)};
    receipt.fail(reason);
  }

  void show_waiting() {
    const bool silent = !held_.empty() && context_.now() - heard_at_ > silence_worth_telling;
    context_.set_waiting(trouble_.empty() && silent ? name_ + " has not confirmed messages"
                                                    : trouble_);
  }

  BoltContext& context_;
  std::string name_;
  std::size_t buffer_bytes_;
  Counter& queued_;
  queue::Encoder encoder_;
  std::string stamp_;

  std::deque<Held> held_;
  std::uint64_t first_held_ = 0;  // the number of the first of `held_`
  std::size_t held_bytes_ = 0;
  bool has_succeeded_ = false;
  Clock::time_point heard_at_;
  std::string trouble_;

  Poster post_;
  std::mutex mutex_;
  std::vector<std::pair<std::uint64_t, Confirmation>> answers_;
  std::unique_ptr<queue::Sender> sender_;  // last, as its end answers what still waits
};

QueueBolt::QueueBolt(queue::Destination destination, QueueBoltOptions options)
    : destination_{std::move(destination)}, options_{std::move(options)} {}

QueueBolt::~QueueBolt() = default;

BoltDeclaration QueueBolt::declare() const {
  return {
      .grouping = {.kind = Grouping::Kind::custom,
                   .make_custom = [options = options_] { return std::make_unique<ById>(options); },
                   .keyed = true},
      .target = destination_.name};
}

void QueueBolt::check(const BoltInputs& inputs) const {
  for (const auto& [schema, grouping] : inputs.subscriptions) {
    if (!std::ranges::contains(schema->fields, "source")) {
      throw ConfigError{std::format(R"(bolt "{}" needs a field "source", which "{}" does not emit)",
                                    inputs.bolt, schema->component)};
    }
    const bool one_way = grouping.is_keyed() || grouping.kind == Grouping::Kind::global;
    if (inputs.parallelism > 1 && !one_way && !inputs.unordered) {
      throw ConfigError{std::format(
          R"(the tasks of bolt "{}" would race for a document: subscribe it with from(), which )"
          "groups by id, or call unordered()",
          inputs.bolt)};
    }
  }
}

void QueueBolt::prepare(BoltContext& context) {
  task_ = std::make_shared<Task>(context, destination_.name, options_);
  task_->connect(destination_);
}

void QueueBolt::execute(const Tuple& input, Emitter& out) { task_->execute(input, out); }

void QueueBolt::cleanup() { task_.reset(); }

}  // namespace freshet
