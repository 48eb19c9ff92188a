#include <freshet/operators/elasticsearch/rebuild/sealing.hpp>

#include <format>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/operators/elasticsearch/rebuild/index_definition.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::elasticsearch {
namespace {

using namespace std::chrono_literals;

/// The server hardly merges a segment past 5 GB, so later deletes would pile up in it.
constexpr std::int64_t largest_segment = 4'000'000'000;

void refresh(const Admin& admin, const std::string& index) {
  admin.call({.method = HttpMethod::post, .path = path_of(index, "/_refresh")}, {403, 404});
}

std::int64_t number_in(JsonView settings, std::string_view name) {
  return std::stoll("0" + find_text(settings, name));
}

}  // namespace

Json tune_for_loading(const Admin& admin, const std::string& index) {
  if (admin.dialect().is_serverless()) return {};
  const Json loading = Json::parse(R"({"index.number_of_replicas":0,"index.refresh_interval":"-1",)"
                                   R"("index.auto_expand_replicas":false})");
  // Null restores the server's default and not a template's, so what is in force is named.
  const Json in_force = settings_of(admin, index);
  JsonObject undo;
  for (const auto& [name, value] : loading.view().members()) {
    undo.add(name, in_force.find(name).value_or(JsonView{}));
  }
  put_settings(admin, index, loading);
  return Json{undo};
}

void put_settings(const Admin& admin, const std::string& index, JsonView settings) {
  if (settings.is_null()) return;
  admin.call({.method = HttpMethod::put,
              .path = path_of(index, "/_settings"),
              .body = std::string{settings.text()}});
}

void force_merge(const Admin& admin, const std::string& index) {
  if (admin.dialect().is_serverless()) return;
  refresh(admin, index);
  const auto stats = admin.call({.path = path_of(index, "/_stats/store")});
  const std::int64_t shard_bytes = stats.body["_all.primaries.store.size_in_bytes"].as_integer() /
                                   number_in(settings_of(admin, index), "index.number_of_shards");
  const std::int64_t segments = (shard_bytes / largest_segment) + 1;
  log::info("merging {:?}", index);
  // A repeat waits for the merge that is under way, and then has nothing to do.
  admin.call({.method = HttpMethod::post,
              .path = path_of(index, std::format("/_forcemerge?max_num_segments={}", segments)),
              .timeout = 10min});
}

bool await_health(const Admin& admin, const std::string& index,
                  std::chrono::milliseconds deadline) {
  if (admin.dialect().is_serverless()) return true;
  const Clock::time_point end = Clock::now() + deadline;
  const std::string health = "/_cluster/health" + path_of(index);
  while (true) {
    const std::int64_t nodes =
        admin.call({.path = health}, {408}).body["number_of_data_nodes"].as_integer();
    const bool has_room = nodes > number_in(settings_of(admin, index), "index.number_of_replicas");
    const std::string_view wanted = has_room ? "green" : "yellow";
    const auto wait = std::min<std::chrono::milliseconds>(deadline, 20s);
    const auto reply =
        admin.call({.path = std::format(
                        "{}?wait_for_status={}&wait_for_no_initializing_shards=true&timeout={}",
                        health, wanted, wait)},
                   {408});
    if (reply.ok()) return true;
    if (Clock::now() >= end) return false;
    log::info("waiting for {:?} to become {}: it is {}", index, wanted,
              find_text(reply.body, "status"));
    pause(100ms, admin.stop());
  }
}

std::uint64_t count_documents(const Admin& admin, const std::string& index) {
  refresh(admin, index);
  const Json reply = admin.call({.path = path_of(index, "/_count")}, {400, 503}).body;
  const auto shards = reply.find("_shards");
  if (!shards || (*shards)["successful"].text() != (*shards)["total"].text()) {
    throw FatalError{std::format(
        "cannot count the documents of {:?}, which is closed or lacks shards: repair it, or add "
        "--force",
        index)};
  }
  return static_cast<std::uint64_t>(reply["count"].as_integer());
}

}  // namespace freshet::elasticsearch
