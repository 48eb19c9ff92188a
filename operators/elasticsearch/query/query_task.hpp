#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/elasticsearch/es_query.hpp>
#include <freshet/operators/elasticsearch/pump/pump_driver.hpp>
#include <freshet/operators/elasticsearch/query/question_batch.hpp>
#include <freshet/topology/bolt.hpp>

namespace freshet::elasticsearch {

/// Throws `ConfigError` for options that cannot work, or a bad name in `fixed_index`.
void check_options(const EsQueryOptions& options, std::string_view fixed_index);

/// The index that a tuple names, as `spell` gives it. Throws `BadRecord` if none can have the name.
std::string_view index_named(Value name, std::string& scratch);

/// One task of a bolt that asks the server about each tuple. It holds the tuples, has their
/// questions sent in batches, and emits for each, in input order, once it has its answer.
class QueryTask {
 public:
  /// Connects. Both `options` and `context` must outlive it.
  QueryTask(EsConfig config, const EsQueryOptions& options, BoltContext& context);
  QueryTask(const QueryTask&) = delete;
  QueryTask& operator=(const QueryTask&) = delete;
  virtual ~QueryTask() = default;

  void execute(const Tuple& input, Emitter& out);
  void idle();
  void flush();
  void rewound();

 protected:
  /// Gives a new question, after `submit`, or one that is answered or on its way.
  virtual std::shared_ptr<Question> ask(const Tuple& input) = 0;
  virtual std::unique_ptr<QuestionBatch> make_batch(HeldInputs& held, std::size_t budget) = 0;
  virtual void emit(const Tuple& input, const Question& answered, EsRows& rows) = 0;

  /// `route` must last as long as the task.
  void submit(const Route& route, std::string_view text, std::shared_ptr<Question> question);

  /// For a trial at start-up: the reply's body, or nothing if the server is away, which the pump
  /// will wait out. Throws `ConfigError` if it refuses.
  std::optional<std::string> try_request(EsRequest request);

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }

 private:
  void step();
  void emit_settled();
  void finish(HeldInputs::Input& input);
  [[nodiscard]] bool is_full() const;

  const EsQueryOptions& options_;
  BoltContext& context_;
  HeldInputs held_;
  Pump pump_;
  std::unique_ptr<EsTransport> transport_;
  Dialect dialect_;
  PumpDriver driver_;
  Counter& retries_;
  bool full_ = false;
  std::string waiting_;
};

}  // namespace freshet::elasticsearch
