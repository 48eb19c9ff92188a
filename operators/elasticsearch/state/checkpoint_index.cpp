#include <freshet/operators/elasticsearch/state/checkpoint_index.hpp>

#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/operators/elasticsearch/pump/verdict.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/origin.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet {
namespace elasticsearch {
namespace {

/// Gives a single node a green index, and a cluster a replica.
std::string index_definition(const Dialect& dialect) {
  if (dialect.is_serverless()) return "{}";
  return R"({"settings":{"number_of_shards":1,"auto_expand_replicas":"0-1"}})";
}

/// The server's answer to "which document is this just now", as the query that asks for the same.
std::string condition_of(JsonView reply) {
  return std::format("if_seq_no={}&if_primary_term={}", reply["_seq_no"].as_integer(),
                     reply["_primary_term"].as_integer());
}

template <class Read>
std::invoke_result_t<Read, JsonView> understand(const std::string& index, const std::string& key,
                                                const HttpResponse& response, Read reader) {
  try {
    return reader(Json::parse(response.body));
  } catch (const BadRecord& error) {
    throw Unavailable{std::format(R"(what index "{}" holds for {} is no checkpoint: {})", index,
                                  key, error.what())};
  }
}

}  // namespace

/// A key can be longer than an id may be.
std::string checkpoint_path(const std::string& index, const std::string& key) {
  const RecordKey id{.high = Value{key}.hash(1), .low = Value{key}.hash(2)};
  return std::format("/{}/_doc/{}", percent_encode(index), id.hex());
}

CheckpointIndex::CheckpointIndex(EsConfig config, EsCheckpointOptions options)
    : CheckpointIndex{std::make_unique<EsClient>(std::move(config)), std::move(options)} {}

CheckpointIndex::CheckpointIndex(std::unique_ptr<EsTransport> transport,
                                 EsCheckpointOptions options)
    : options_{std::move(options)}, transport_{std::move(transport)} {}

std::optional<Json> CheckpointIndex::load(const std::string& key) {
  while (true) {
    const Document seen = peek(key);
    if (claim(key, seen)) return seen.state;
  }
}

CheckpointIndex::Document CheckpointIndex::peek(const std::string& key) {
  connect();
  PatientCalls calls = start_calls(false);
  return read(calls, key, true);
}

bool CheckpointIndex::claim(const std::string& key, Document seen) {
  PatientCalls calls = start_calls(false);
  seen.owner = RecordKey::random().hex();
  seen.write = 0;
  if (!write(calls, key, seen)) {
    // The owner tells our own write, whose reply was lost, from a rival's.
    const Document stored = read(calls, key, true);
    if (stored.owner != seen.owner) return false;
    seen.condition = stored.condition;
  }
  const std::scoped_lock lock{mutex_};
  owned_[key] = std::move(seen);
  return true;
}

Dialect CheckpointIndex::connect() {
  const std::scoped_lock lock{connecting_};
  if (!dialect_) dialect_.emplace(transport_->connect(options_.stop));
  return *dialect_;
}

PatientCalls CheckpointIndex::start_calls(bool proven) {
  return {*transport_,
          {.subject = std::format(R"(checkpoint index "{}")", options_.index),
           .deadline = options_.deadline,
           .proven = proven},
          options_.stop};
}

CheckpointIndex::Document& CheckpointIndex::owned(const std::string& key) {
  const std::scoped_lock lock{mutex_};
  const auto found = owned_.find(key);
  if (found == owned_.end()) {
    throw ConfigError{std::format("load the checkpoint of {} before saving it", key)};
  }
  return found->second;
}

void CheckpointIndex::replace(const std::string& key, std::optional<Json> state) {
  Document& ours = owned(key);
  ours.state = std::move(state);
  ++ours.write;
  PatientCalls calls = start_calls(true);
  while (!write(calls, key, ours)) {
    const Document stored = read(calls, key, false);
    if (stored.owner != ours.owner) {
      throw FatalError{
          stored.owner.empty()
              ? std::format(R"(the checkpoint of {} was deleted from "{}" during this run)", key,
                            options_.index)
              : std::format("another process has taken over {}, so this one stops", key)};
    }
    // It is this write, whose reply was lost, or an earlier one that was given up and landed.
    ours.condition = stored.condition;
    if (stored.write == ours.write) return;
  }
}

CheckpointIndex::Document CheckpointIndex::read(PatientCalls& calls, const std::string& key,
                                                bool create_index) {
  const HttpResponse response = calls.call({.path = checkpoint_path(options_.index, key)}, {404});
  return understand(options_.index, key, response, [&](JsonView reply) -> Document {
    if (ServerError::in(reply).type == "index_not_found_exception") {
      if (create_index) {
        const Dialect dialect = connect();
        calls.create_index(dialect, options_.index, index_definition(dialect));
      }
      return {};
    }
    if (!reply["found"].as_bool()) return {};
    const JsonView source = reply["_source"];
    // Here, since a claim would rewrite the document, and fence out the release that made it.
    const std::string subject = std::format(R"(what "{}" holds for {})", options_.index, key);
    require_known_format(source, subject);
    std::optional<Json> state =
        source.find("state").transform([](JsonView text) { return Json::parse(text.as_text()); });
    if (state) require_known_format(*state, subject);
    return {.condition = condition_of(reply),
            .owner = source["owner"].as_text(),
            .write = source["write"].as_integer(),
            .state = std::move(state)};
  });
}

bool CheckpointIndex::write(PatientCalls& calls, const std::string& key, Document& document) {
  JsonObject source;
  source.add("version", stored_format).add("key", key);
  source.add("owner", document.owner).add("write", document.write);
  // As text, so that no mapping has to fit the states of all jobs.
  if (document.state) source.add("state", document.state->text());
  const HttpResponse response = calls.call(
      {.method = HttpMethod::put,
       .path = std::format("{}?{}", checkpoint_path(options_.index, key), document.condition),
       .body = std::make_shared<const std::string>(source.text())},
      {409});
  if (response.ok()) document.condition = understand(options_.index, key, response, condition_of);
  return response.ok();
}

}  // namespace elasticsearch

std::shared_ptr<CheckpointStore> es_checkpoints(EsConfig config, EsCheckpointOptions options) {
  if (const auto fault = elasticsearch::index_name_fault(options.index)) throw ConfigError{*fault};
  if (options.deadline.count() <= 0) throw ConfigError{"the deadline must be more than zero"};
  return std::make_shared<elasticsearch::CheckpointIndex>(std::move(config), std::move(options));
}

}  // namespace freshet
