#include <freshet/tests/operators/queue/consumer_run.hpp>

#include <format>
#include <fstream>
#include <stdexcept>
#include <utility>

#include <freshet/topology/record.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {

void Store::apply(const std::string& id, Value source, Value version) {
  const std::scoped_lock lock{mutex_};
  if (source.is_null()) {
    documents_.erase(id);
  } else {
    documents_[id] = source.data();
  }
  writes_.push_back(std::format("{} {}{}", id, source.is_null() ? "deleted" : source.data(),
                                version.is_null() ? "" : " v" + version.to_string()));
}

std::map<std::string, std::string> Store::documents() const {
  const std::scoped_lock lock{mutex_};
  return documents_;
}

std::vector<std::string> Store::writes() const {
  const std::scoped_lock lock{mutex_};
  return writes_;
}

class ConsumerRun::Writer final : public Bolt {
 public:
  Writer(ConsumerRun& run, Store& store) : run_{run}, store_{store} {}

  void prepare(BoltContext& context) override {
    context.every(std::chrono::milliseconds{10}, [this, &context] {
      if (run_.given_up_) throw FatalError{"the test gave this run up"};
      context.set_waiting(run_.stalled_ && !held_.empty() ? "the test" : "");
      write();
    });
  }

  void execute(const Tuple& input, Emitter& out) override {
    held_.emplace_back(input, out.hold());
    write();
  }

 private:
  void write() {
    if (!run_.stalled_) {
      for (auto& [tuple, receipt] : std::exchange(held_, {})) {
        const Record record = records_.read(tuple);
        std::string id{record.id.data()};
        if (id.empty()) tuple.origin().append_id(id);
        store_.apply(id, record.is_delete() ? Value{} : record.source, record.version);
        receipt.ack();
      }
    }
    run_.held_ = held_.size();
  }

  ConsumerRun& run_;
  Store& store_;
  RecordReader records_;
  std::vector<std::pair<Tuple, Receipt>> held_;
};

ConsumerRun::ConsumerRun(std::function<std::unique_ptr<Spout>()> make_spout, Store& store,
                         const Options& options)
    : stalled_{options.stalled} {
  TopologyBuilder builder;
  builder.add_spout("queue", std::move(make_spout)).parallelism(options.tasks);
  builder.add_bolt("store", [this, &store] { return std::make_unique<Writer>(*this, store); })
      .from("queue");
  RunOptions run_options{.state_dir = folder_.path(),
                         .dead_letter_file = folder_ / "letters",
                         .stop = stop_.get_token(),
                         .handle_signals = false,
                         .source_buffer_bytes = options.buffer_bytes};
  run_options.checkpoints = options.checkpoints;
  run_options.on_progress = [this](const Report& report) {
    const std::scoped_lock lock{mutex_};
    waiting_ = report.components.front().waiting;
  };
  report_ = std::async(std::launch::async, [topology = builder.build("test"), run_options] {
    return run(topology, run_options);
  });
}

ConsumerRun::~ConsumerRun() {
  given_up_ = true;
  report_.wait();
}

std::string ConsumerRun::waiting() const {
  const std::scoped_lock lock{mutex_};
  return waiting_;
}

Report ConsumerRun::wait() {
  if (report_.wait_for(default_patience) != std::future_status::ready) {
    throw std::runtime_error{"the run does not end; its spout waits for: " + waiting()};
  }
  return report_.get();
}

Report ConsumerRun::stop() {
  given_up_ = stalled_.load();
  stop_.request_stop();
  return wait();
}

std::vector<DeadLetter> ConsumerRun::letters() const {
  std::vector<DeadLetter> letters;
  std::ifstream file{folder_ / "letters"};
  for (std::string line; std::getline(file, line);) letters.push_back(DeadLetter::from_json(line));
  return letters;
}

}  // namespace freshet::testing
