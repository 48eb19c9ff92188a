#include <freshet/operators/elasticsearch/es_target.hpp>

#include <chrono>
#include <format>
#include <mutex>
#include <optional>
#include <utility>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/operators/elasticsearch/pump/verdict.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet {
namespace {

using Kind = EsTarget::Kind;

constexpr std::string_view uuid_member = "index_uuid";

class BoundCheckpoints final : public CheckpointStore {
 public:
  BoundCheckpoints(std::shared_ptr<CheckpointStore> store, std::shared_ptr<EsTransport> transport,
                   std::string index, std::stop_token stop)
      : store_{std::move(store)},
        transport_{std::move(transport)},
        index_{std::move(index)},
        stop_{std::move(stop)} {}

  std::optional<Json> load(const std::string& key) override {
    // First, so that the key is not yet claimed if this throws and the call is repeated.
    const EsTarget now = target();
    std::optional<Json> state = store_->load(key);
    if (!state || now.continues(find_text(*state, uuid_member))) return state;
    require_known_format(*state, "the checkpoint of " + key);
    log::info(R"(index "{}" was deleted since the last run, so this one starts from the beginning)",
              index_);
    store_->erase(key);
    return std::nullopt;
  }

  void save(const std::string& key, JsonView state) override {
    const EsTarget now = target();
    JsonObject bound{state};
    if (now.kind == Kind::index) bound.set(uuid_member, now.uuid);
    store_->save(key, bound);
  }

  void erase(const std::string& key) override { store_->erase(key); }

 private:
  /// The first that is not missing is kept. If the index is recreated after that, what this run
  /// has written is gone, and the next one must not build on it.
  EsTarget target() {
    const std::scoped_lock lock{mutex_};
    if (target_.kind == Kind::missing) target_ = identify_target(*transport_, index_, stop_);
    return target_;
  }

  std::shared_ptr<CheckpointStore> store_;
  std::shared_ptr<EsTransport> transport_;
  std::string index_;
  std::stop_token stop_;
  std::mutex mutex_;
  EsTarget target_{.kind = Kind::missing};
};

EsTarget look_up(EsTransport& transport, std::string_view index, const std::stop_token& stop) {
  const EsResult result =
      transport.call({.path = std::format("/{}/_settings/index.uuid", percent_encode(index)),
                      .timeout = std::chrono::seconds{10}},
                     stop);
  if (!result || result->status == 429 || result->status >= 500) {
    throw Unavailable{std::format(R"(cannot look up index "{}": {})", index,
                                  result ? describe(*result) : result.error().message)};
  }
  const Json reply = Json::try_parse(result->body).value_or(Json{});
  if (elasticsearch::ServerError::in(reply).type == "index_not_found_exception")
    return {.kind = Kind::missing};
  // An alias or a data stream answers under the names of the indices behind it.
  const auto settings = find_typed(reply, index, JsonView::Type::object);
  std::string uuid = result->ok() && settings ? find_text(*settings, "settings.index.uuid") : "";
  return {.kind = uuid.empty() ? Kind::name : Kind::index,
          .uuid = std::move(uuid),
          .is_data_stream = !settings && reply.text().contains(R"(".ds-)")};
}

}  // namespace

EsTarget identify_target(EsTransport& transport, std::string_view index,
                         const std::stop_token& stop) {
  if (EsTarget target = look_up(transport, index, stop); target.kind != Kind::missing)
    return target;
  // A server that has yet to recover its state denies every index. Only reads of documents tell.
  const EsResult read =
      transport.call({.path = std::format("/{}/_doc/freshet", percent_encode(index)),
                      .timeout = std::chrono::seconds{10}},
                     stop);
  if (!read || (read->status == 503 && read->body.contains("cluster_block_exception"))) {
    throw Unavailable{std::format(R"(cannot look up index "{}": {})", index,
                                  read ? describe(*read) : read.error().message)};
  }
  return look_up(transport, index, stop);
}

std::shared_ptr<CheckpointStore> bind_to_target(std::shared_ptr<CheckpointStore> store,
                                                std::shared_ptr<EsTransport> transport,
                                                std::string index, std::stop_token stop) {
  return std::make_shared<BoundCheckpoints>(std::move(store), std::move(transport),
                                            std::move(index), std::move(stop));
}

}  // namespace freshet
