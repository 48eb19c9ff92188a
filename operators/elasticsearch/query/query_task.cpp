#include <freshet/operators/elasticsearch/query/query_task.hpp>

#include <exception>
#include <random>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>

namespace freshet::elasticsearch {
namespace {

constexpr std::size_t smallest_reply_limit = std::size_t{16} << 10U;

std::unique_ptr<EsTransport> open_transport(EsConfig config, const EsQueryOptions& options) {
  if (options.transport) return options.transport();
  config.options.http.max_reply_bytes = options.max_reply_bytes;
  return std::make_unique<EsClient>(std::move(config));
}

}  // namespace

void check_options(const EsQueryOptions& options, std::string_view fixed_index) {
  check_options(options.requests);
  if (options.buffer_bytes == 0) throw ConfigError{"buffer_bytes must be at least 1"};
  if (options.max_reply_bytes < smallest_reply_limit) {
    throw ConfigError{"max_reply_bytes must be at least 16 KiB"};
  }
  if (fixed_index.empty()) return;
  if (const auto fault = index_name_fault(fixed_index)) throw ConfigError{*fault};
}

std::string_view index_named(Value name, std::string& scratch) {
  const std::string_view index = spell(name, "index", scratch);
  if (const auto fault = index_name_fault(index)) throw BadRecord{*fault};
  return index;
}

QueryTask::QueryTask(EsConfig config, const EsQueryOptions& options, BoltContext& context)
    : options_{options},
      context_{context},
      pump_{options.requests, [this] { return make_batch(held_, options_.buffer_bytes); },
            sizeof(std::shared_ptr<Question>), std::random_device{}()},
      transport_{open_transport(std::move(config), options)},
      dialect_{transport_->connect(context.abort_token())},
      driver_{pump_, *transport_, context, [this] { step(); }},
      retries_{context.counter("retries")} {}

void QueryTask::execute(const Tuple& input, Emitter& out) {
  std::shared_ptr<Question> question = ask(input);
  held_.hold(input, out.hold(), std::move(question));
  emit_settled();
  if (pump_.changed() || is_full() != full_) step();
}

void QueryTask::idle() {
  pump_.idle();
  step();
}

void QueryTask::flush() {
  pump_.flush();
  step();
}

void QueryTask::rewound() {
  held_.drop_stale();
  pump_.review(context_.now());
  step();
}

void QueryTask::submit(const Route& route, std::string_view text,
                       std::shared_ptr<Question> question) {
  static_cast<QuestionBatch&>(pump_.room_for(route, text.size())).push(std::move(question));
  pump_.add({text});
}

std::optional<std::string> QueryTask::try_request(EsRequest request) {
  EsResult result = transport_->call(std::move(request), context_.abort_token());
  const Verdict verdict = judge_request(result, {.alone = true});
  if (verdict == Verdict::done) return std::move(result->body);
  if (verdict != Verdict::mistake && verdict != Verdict::reject) return std::nullopt;
  throw ConfigError{result ? describe(*result) : result.error().message};
}

/// Does all that has become possible, and tells the runtime how things stand.
void QueryTask::step() {
  // The server gets its next work first, since emitting can take long.
  driver_.drive(context_.now());
  emit_settled();
  const Clock::time_point now = context_.now();
  if (is_full()) pump_.hurry();
  driver_.drive(now);

  retries_.add(pump_.retries() - retries_.value());
  if (is_full() != full_) context_.set_full(full_ = !full_);
  if (std::string waiting = pump_.waiting(now); waiting != waiting_) {
    context_.set_waiting(waiting_ = std::move(waiting));
  }
}

void QueryTask::emit_settled() {
  while (std::optional<HeldInputs::Input> input = held_.take_settled()) {
    if (!input->receipt.stale()) finish(*input);
  }
}

void QueryTask::finish(HeldInputs::Input& input) {
  const auto reject = [&](std::string_view reason) {
    input.receipt.reject(reason, input.tuple.to_json().text());
  };
  if (input.question->state == Question::State::rejected) {
    reject(*input.question->rejection);
    return;
  }
  try {
    EsRows rows{context_.emitter(), input.receipt};
    emit(input.tuple, *input.question, rows);
    input.receipt.ack();
  } catch (const FatalError&) {
    throw;
  } catch (const Unavailable& error) {
    input.receipt.fail(error.what());
  } catch (const std::exception& error) {
    reject(error.what());
  }
}

bool QueryTask::is_full() const {
  return pump_.backlogged() || held_.bytes() + pump_.bytes() >= options_.buffer_bytes;
}

}  // namespace freshet::elasticsearch
