#include <freshet/operators/sql/batch_bolt.hpp>

#include <freshet/operators/sql/assembly/batch_line.hpp>

namespace freshet::sql {

BatchBolt::BatchBolt(BatchOptions options) : options_{options} {
  if (options.records == 0 || options.bytes == 0) {
    throw ConfigError{"a batch must have room for at least one record"};
  }
}

BatchBolt::~BatchBolt() = default;

void BatchBolt::prepare(BoltContext& context) {
  line_ = std::make_unique<BatchLine>(
      context, options_, [&](const LookupContext& thread) { return make_work(context, thread); });
}

void BatchBolt::execute(const Tuple& input, Emitter& out) { line_->add(input, out); }

void BatchBolt::idle(Emitter& /*out*/) { line_->start(); }

void BatchBolt::flush(Emitter& /*out*/) { line_->start(); }

void BatchBolt::rewound() { line_->drop_stale(); }

void BatchBolt::cleanup() { line_.reset(); }

}  // namespace freshet::sql
