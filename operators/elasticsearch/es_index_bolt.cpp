#include <freshet/operators/elasticsearch/es_index_bolt.hpp>

#include <format>
#include <random>
#include <string>

#include <freshet/operators/elasticsearch/bulk/bulk_writer.hpp>
#include <freshet/operators/elasticsearch/bulk/order_rules.hpp>
#include <freshet/operators/elasticsearch/bulk/pipeline_probe.hpp>
#include <freshet/operators/elasticsearch/bulk/refresh.hpp>
#include <freshet/operators/elasticsearch/bulk/writer_marker.hpp>
#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/pump/pump_driver.hpp>

namespace freshet {

using namespace elasticsearch;

/// Joins the encoder and the writer to the task's context, the server and the state directory.
class EsIndexBolt::Task {
 public:
  Task(const EsIndexBolt& bolt, BoltContext& context, std::unique_ptr<EsTransport> transport,
       const ServerInfo& server)
      : options_{bolt.options_},
        context_{context},
        inputs_{context.inputs()},
        cluster_{server.cluster_uuid.empty() ? bolt.config_.display() : server.cluster_uuid},
        marker_{context.task().state_dir, cluster_},
        indices_{std::format("{}\n{}", context.task().topology, cluster_)},
        encoder_{bolt.make_mapper_(), indices_, Dialect{server}},
        writer_{options_, context, std::random_device{}()},
        transport_{std::move(transport)},
        probe_{*transport_, context},
        driver_{writer_.pump(), *transport_, context, [this] { step(); }} {
    if (marker_.found_orphans()) writer_.gate().hold_all(context.now() + options_.grace_period);
    step();
  }

  void execute(const Tuple& input, Emitter& out) {
    const Origin& origin = input.origin();
    // The runtime replays a finished record to see whether others succeed. Writing it could undo
    // a later one.
    if (origin.source != Origin::no_source &&
        origin.sequence < context_.acked_prefix(origin.source)) {
      return;
    }
    Write write;
    encoder_.identify(input, write);
    writer_.gate().prefetch(write);
    const WriteText text = encoder_.encode(input, write);
    write.ordered = write.ordered && !inputs_.unordered;
    if (write.ordered) {
      if (inputs_.order != Order::kept) check_order(inputs_, write, origin);
      marker_.place();
    }
    const bool had_waiting_writes = writer_.gate().bytes() > 0;
    write.receipt = out.hold();
    writer_.submit(write, text);
    if (writer_.pump().changed() || writer_.full() != full_ ||
        (!had_waiting_writes && writer_.gate().bytes() > 0)) {
      step();
    }
  }

  void idle() {
    writer_.pump().idle();
    step();
  }

  void flush() {
    writer_.pump().flush();
    step();
  }

  void rewound() {
    writer_.drop_stale(context_.now());
    step();
  }

  void cleanup() {
    if (options_.refresh) make_searchable(*transport_, indices_.written(), context_.abort_token());
    if (!writer_.pump().in_flight() && !writer_.gate().holds_after(context_.now()))
      marker_.remove();
  }

 private:
  /// Does all that has become possible, and tells the runtime how things stand.
  void step() {
    const Clock::time_point now = context_.now();
    if (Index* const index = writer_.take_contended()) probe_.look_at(*index, now);
    writer_.advance(now);
    if (writer_.full()) writer_.pump().hurry();
    driver_.drive(now);
    driver_.wake_by(writer_.gate().next_due(), now);
    if (!writer_.gate().holds_all()) marker_.remove_orphans();

    if (writer_.full() != full_) context_.set_full(full_ = !full_);
    if (std::string waiting = writer_.waiting(now); waiting != waiting_) {
      context_.set_waiting(waiting_ = std::move(waiting));
    }
  }

  const EsIndexOptions& options_;
  BoltContext& context_;
  const BoltInputs& inputs_;
  std::string cluster_;
  WriterMarker marker_;
  Indices indices_;
  WriteEncoder encoder_;
  BulkWriter writer_;
  std::unique_ptr<EsTransport> transport_;
  PipelineProbe probe_;
  PumpDriver driver_;
  bool full_ = false;
  std::string waiting_;
};

EsIndexBolt::EsIndexBolt(EsConfig config, EsIndexOptions options)
    : EsIndexBolt{std::move(config), DefaultEsTupleMapper{}, std::move(options)} {}

EsIndexBolt::EsIndexBolt(EsConfig config, EsIndexOptions options, MapperFactory make_mapper)
    : config_{std::move(config)},
      options_{std::move(options)},
      make_mapper_{std::move(make_mapper)} {}

EsIndexBolt::~EsIndexBolt() = default;

BoltDeclaration EsIndexBolt::declare() const {
  const std::string index = make_mapper_()->fixed_index();
  return {.grouping = by_document(make_mapper_),
          .target = config_.display() + (index.empty() ? "" : " " + index)};
}

void EsIndexBolt::check(const BoltInputs& inputs) const {
  check_options(options_.requests);
  if (options_.buffer_bytes == 0) throw ConfigError{"buffer_bytes must be at least 1"};
  if (options_.grace_period.count() < 0) throw ConfigError{"grace_period must not be negative"};
  const std::unique_ptr<EsTupleMapper> mapper = make_mapper_();
  if (const std::string index = mapper->fixed_index(); !index.empty()) {
    if (const auto fault = index_name_fault(index)) throw ConfigError{*fault};
  }
  for (const BoltInputs::Subscription& input : inputs.subscriptions) mapper->check(*input.schema);
  check_groupings(inputs);
}

void EsIndexBolt::prepare(BoltContext& context) {
  // The requests in flight share the limit, so that endless replies take no more memory than one.
  constexpr std::size_t usual_requests = 4;
  EsConfig config = config_;
  config.options.http.max_reply_bytes /= usual_requests;
  auto transport = options_.transport ? options_.transport() : std::make_unique<EsClient>(config);
  const ServerInfo server = transport->connect(context.abort_token());
  task_ = std::make_unique<Task>(*this, context, std::move(transport), server);
}

void EsIndexBolt::execute(const Tuple& input, Emitter& out) { task_->execute(input, out); }
void EsIndexBolt::idle(Emitter& /*out*/) { task_->idle(); }
void EsIndexBolt::flush(Emitter& /*out*/) { task_->flush(); }
void EsIndexBolt::rewound() { task_->rewound(); }
void EsIndexBolt::cleanup() { task_->cleanup(); }

}  // namespace freshet
