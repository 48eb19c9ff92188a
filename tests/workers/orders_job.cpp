// A user's own binary, for tests to run as workers:
//
//     orders_job index|flood RECORDS SWITCHES URL PREFIX [flags]
//
// Files in the folder SWITCHES steer it. While `hold` exists, the input trickles and does not end.
// While `slow` exists, the bolt of that name crawls. Reports go to standard output, one to a line.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <format>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <freshet/freshet.hpp>

namespace {

using namespace freshet;
using namespace std::chrono_literals;

struct Job {
  std::int64_t records = 0;
  std::filesystem::path switches;
  std::string url;
  std::string prefix;
};

/// Four records in a row of 32 share a document, so no later record hides a loss or a swap.
class OrderSpout final : public Spout {
 public:
  explicit OrderSpout(Job job, std::size_t padding = 0)
      : job_{std::move(job)}, padding_(padding, 'x') {}

  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = {"n", "document", "account", "padding"}};
  }

  void open(SpoutContext& context) override {
    checkpoint_ = &context.checkpoint();
    if (!checkpoint_->forbids_repeats()) checkpoint_->forget_when_finished();
    next_ = std::stoll(checkpoint_->position().value_or("0"));
  }

  Next next(SpoutEmitter& out) override {
    const bool held = std::filesystem::exists(job_.switches / "hold");
    if (held && Clock::now() < resume_at_) return Next::idle;
    resume_at_ = Clock::now() + 50ms;
    for (const auto end = std::min(next_ + (held ? 16 : 256), job_.records); next_ < end; ++next_) {
      out.emit({next_, (next_ / 32 * 8) + (next_ % 8), next_ % 37, padding_}, next_);
    }
    checkpoint_->mark(std::to_string(next_));
    return held || next_ < job_.records ? Next::more : Next::finished;
  }

 private:
  Job job_;
  std::string padding_;
  Checkpoint* checkpoint_ = nullptr;
  std::int64_t next_ = 0;
  Clock::time_point resume_at_;
};

/// Stores an order's number. Every 13th is a cancellation.
class OrderMapper final : public EsTupleMapper {
 public:
  explicit OrderMapper(std::string index) : index_{std::move(index)} {}

  [[nodiscard]] EsValue source(const Tuple& order) const override {
    return std::format(R"({{"n":{}}})", order["n"].as_integer());
  }
  [[nodiscard]] EsValue index(const Tuple& /*order*/) const override { return index_; }
  [[nodiscard]] EsValue id(const Tuple& order) const override { return order["document"]; }
  [[nodiscard]] EsAction action(const Tuple& order) const override {
    return order["n"].as_integer() % 13 == 0 ? EsAction::delete_ : EsAction::index;
  }

 private:
  std::string index_;
};

void add_indexing(TopologyBuilder& builder, const Job& job) {
  const EsConfig es{job.url};
  const EsIndexOptions writes{.grace_period = 300ms};
  builder.spout<OrderSpout>("orders", job).worker(0);
  builder
      .bolt("check", {"n", "document"},
            [](const Tuple& order, Emitter& out) {
              if (order["n"].as_integer() == 5) throw BadRecord{"this order is forged"};
              out.emit({order["n"], order["document"]});
            })
      .parallelism(3)
      .shuffle_grouping("orders");
  builder.bolt<EsIndexBolt>("index", es, OrderMapper{job.prefix + "-orders"}, writes)
      .parallelism(3)
      .from("check");

  const EsStateOptions state{.writes = writes, .progress_index = job.prefix + "-progress"};
  const Stream payments = Stream::from<OrderSpout>(builder, "payments", {.parallelism = 3}, job);
  payments.partition_persist(EsStateFactory{es, OrderMapper{job.prefix + "-payments"}, state},
                             {"n", "document"}, EsUpdater{});
  payments.group_by({"account"})
      .persistent_aggregate(EsStateFactory{es, job.prefix + "-totals", state}, {count(), sum("n")});
}

/// Two flows of 1 KiB records, which cross the same links side by side.
void add_floods(TopologyBuilder& builder, const Job& job) {
  const auto pass_on = [](const Tuple& input, Emitter& out) { out.emit({input["padding"]}); };
  for (const std::string end : {"slow", "quick"}) {
    builder.spout<OrderSpout>("to-" + end, job, 1024UZ).worker(0);
    builder.bolt("via-" + end, {"padding"}, pass_on).worker(2).from("to-" + end);
    const auto take = [file = job.switches / end, crawling = true](const Tuple& /*input*/) mutable {
      crawling = crawling && std::filesystem::exists(file);
      if (crawling) std::this_thread::sleep_for(20ms);
    };
    builder.bolt(end, take).worker(1).from("via-" + end);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv, std::next(argv, argc)};
  const Job job{.records = std::stoll(arguments.at(2)),
                .switches = arguments.at(3),
                .url = arguments.at(4),
                .prefix = arguments.at(5)};
  TopologyBuilder builder;
  arguments.at(1) == "flood" ? add_floods(builder, job) : add_indexing(builder, job);
  const auto print = [](const Report& report) {
    std::puts(report.to_json().c_str());
    std::ignore = std::fflush(stdout);
  };
  return run(builder.build(), argc, argv, {.cluster = {.silence_limit = 2s}, .on_progress = print});
} catch (const std::exception& error) {
  freshet::log::error("{}", error.what());
  return 2;
}
