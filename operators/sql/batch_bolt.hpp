#pragma once

#include <memory>
#include <string>

#include <freshet/operators/sql/batch_options.hpp>
#include <freshet/topology/bolt.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::sql {

class BatchLine;
class BatchWork;
struct LookupContext;

/// The base of the bolts that make a blocking call for each batch of records. The call runs on a
/// thread of its own, so the task's timers, acks and stop go on meanwhile.
class BatchBolt : public Bolt {
 public:
  /// Throws `ConfigError` for an empty batch.
  explicit BatchBolt(BatchOptions options);
  ~BatchBolt() override;

  void prepare(BoltContext& context) final;
  void execute(const Tuple& input, Emitter& out) final;
  void idle(Emitter& out) final;
  void flush(Emitter& out) final;
  void rewound() final;
  void cleanup() final;

 private:
  virtual std::unique_ptr<BatchWork> make_work(BoltContext& context,
                                               const LookupContext& thread) = 0;

  BatchOptions options_;
  std::unique_ptr<BatchLine> line_;
};

}  // namespace freshet::sql
