#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/refresh.hpp>
#include <freshet/operators/elasticsearch/client/dialect.hpp>
#include <freshet/operators/elasticsearch/client/es_client.hpp>
#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/operators/elasticsearch/lookup/mget.hpp>
#include <freshet/operators/elasticsearch/state/patient_calls.hpp>
#include <freshet/operators/sql/sync/compare/same_json.hpp>
#include <freshet/operators/sql/sync/replica.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::sql {
namespace {

using namespace std::chrono_literals;
using namespace elasticsearch;
using std::chrono::milliseconds;

constexpr std::size_t ids_per_page = 5000;
constexpr milliseconds default_gc_deletes = 60s;

/// A time as the server's settings spell it. Zero for a unit below the millisecond.
milliseconds time_in(std::string_view text) {
  constexpr auto units = std::to_array<std::pair<std::string_view, milliseconds>>(
      {{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}});
  std::int32_t count = 0;
  const char* const rest = std::from_chars(text.begin(), text.end(), count).ptr;
  for (const auto& [name, unit] : units) {
    if (std::string_view{rest, text.end()} == name) return count * unit;
  }
  return 0ms;
}

EsRequest with_body(HttpMethod method, std::string path, const JsonObject& body) {
  return {.method = method,
          .path = std::move(path),
          .body = std::make_shared<const std::string>(body.text())};
}

class IndexReplica final : public Replica {
 public:
  IndexReplica(const EsConfig& cluster, std::string index, std::stop_token stop)
      : client_{cluster},
        index_{std::move(index)},
        path_{"/" + percent_encode(index_)},
        stop_{std::move(stop)},
        server_{client_.connect(stop_)} {}

  bool is_empty() override {
    make_searchable(client_, {index_}, stop_);
    const HttpResponse reply = call({.path = path_ + "/_count"}, {404});
    return !reply.ok() || whole(reply)["count"].as_integer() == 0;
  }

  std::vector<std::optional<Json>> get(std::span<const std::string> ids) override {
    std::vector<std::optional<Json>> documents(ids.size());
    std::vector<MgetKey> keys;
    std::vector<std::size_t> places;
    for (const std::string& id : ids) {
      if (id.empty() || !is_utf8(id)) continue;
      keys.push_back({.type = server_.default_type(), .id = id});
      places.push_back(static_cast<std::size_t>(&id - ids.data()));
    }
    if (keys.empty()) return documents;

    EsRequest request = mget_request(mget_route(index_), keys);
    request.path = server_.with_vectors(request.path);
    const HttpResponse reply = call(std::move(request));
    const auto entries = reader_.read(reply.body, keys.size());
    if (!entries) throw Unavailable{entries.error()};
    for (const auto& [place, entry] : std::views::zip(places, *entries)) {
      if (entry.error_type == "index_not_found_exception") continue;
      if (entry.verdict == Verdict::retry || entry.verdict == Verdict::blocked) {
        throw Unavailable{entry.reason};
      }
      if (entry.verdict == Verdict::mistake || !entry.error_type.empty()) {
        throw FatalError{entry.reason};
      }
      // One that is stored but is no JSON equals no document.
      if (entry.found || entry.verdict == Verdict::reject) documents[place] = Json{entry.source};
    }
    return documents;
  }

  [[nodiscard]] bool holds(JsonView stored, JsonView document,
                           std::span<const std::string> ignored) const override {
    return syncing::same_json(stored, document, ignored);
  }

  /// A scroll is the one kind of paging that all servers have. If a reply is lost, asking again
  /// skips its page, so the ids are counted.
  bool list(IdList& ids) override {
    const std::string scroll = std::exchange(scroll_, {});
    const HttpResponse reply = call(scroll.empty() ? first_page() : next_page(scroll), {404});
    if (!reply.ok() && scroll.empty()) return false;
    if (!reply.ok()) throw Unavailable{std::format("the listing of index {:?} expired", index_)};

    const Json page = whole(reply);
    if (scroll.empty()) {
      unlisted_ = page.find("hits.total.value").value_or(page["hits.total"]).as_integer();
    }
    const auto hits = page.find("hits.hits");
    for (const JsonView hit : hits ? hits->elements() : std::vector<JsonView>{}) {
      ids.add(hit["_id"].as_text());
      --unlisted_;
    }
    const std::string next = find_text(page, "_scroll_id");
    if (hits && unlisted_ > 0) {
      scroll_ = next;
      return true;
    }
    std::ignore = client_.call(
        with_body(HttpMethod::del, "/_search/scroll", JsonObject{}.add("scroll_id", next)), stop_);
    if (unlisted_ != 0) throw Unavailable{std::format("a page of index {:?} was lost", index_)};
    return false;
  }

  std::optional<milliseconds> keep_deletes(milliseconds wanted, const std::string& other) override {
    const std::string& index = other.empty() ? index_ : other;
    const std::string path = std::format("/{}/_settings", percent_encode(index));
    const HttpResponse settings = call({.path = path + "/index.gc_deletes"}, {400, 403, 404, 410});
    if (settings.status == 404) return std::nullopt;
    milliseconds kept = default_gc_deletes;
    for (const auto json = Json::parse(settings.ok() ? settings.body : "{}");
         const auto& [name, one] : json.view().members()) {
      const std::string time = find_text(one, "settings.index.gc_deletes");
      if (!time.empty()) kept = time_in(time);
    }
    if (kept >= wanted) return wanted;

    const JsonObject raised = JsonObject{}.add("index.gc_deletes", std::format("{}", wanted));
    const HttpResponse reply =
        call(with_body(HttpMethod::put, path, raised), {400, 403, 404, 410, 429});
    if (reply.ok()) return wanted;
    log::warn("cannot raise gc_deletes of index {:?}, so slow writes are made twice: {}", index,
              describe(reply));
    return std::min(wanted, std::max(kept, milliseconds{10s}));
  }

 private:
  HttpResponse call(EsRequest request, std::initializer_list<int> expected = {}) {
    const PatientCalls::Options options{
        .subject = std::format("index {:?}, to compare it with the database", index_),
        .deadline = 30s,
        .proven = proven_};
    HttpResponse reply = PatientCalls{client_, options, stop_}.call(std::move(request), expected);
    proven_ = proven_ || reply.body.starts_with(R"({"docs")");
    return reply;
  }

  /// A search may succeed although some shards gave no answer.
  [[nodiscard]] Json whole(const HttpResponse& reply) const {
    const Json json = Json::try_parse(reply.body).value_or(Json{});
    const auto text_at = [&](std::string_view path) {
      return json.find(path).value_or(JsonView{}).text();
    };
    if (!json.find("_shards.total") || text_at("timed_out") == "true" ||
        text_at("_shards.total") != text_at("_shards.successful")) {
      throw Unavailable{std::format("only a part of index {:?} answered", index_)};
    }
    return json;
  }

  static std::string page_query() {
    return "?scroll=5m&filter_path=_scroll_id,timed_out,_shards,hits.total,hits.hits._id";
  }

  EsRequest first_page() {
    make_searchable(client_, {index_}, stop_);
    JsonObject search;
    search.add("size", ids_per_page).add("_source", false).add("sort", "_doc");
    return with_body(HttpMethod::post, path_ + "/_search" + page_query(), search);
  }

  static EsRequest next_page(const std::string& scroll) {
    return with_body(HttpMethod::post, "/_search/scroll" + page_query(),
                     JsonObject{}.add("scroll_id", scroll));
  }

  EsClient client_;
  std::string index_;
  std::string path_;
  std::stop_token stop_;
  elasticsearch::Dialect server_;
  MgetReader reader_;
  bool proven_ = false;  // it has been read, so a refusal is no mistake in the settings
  std::string scroll_;
  std::int64_t unlisted_ = 0;
};

}  // namespace

ReplicaFactory index_replica(EsConfig cluster, std::string index) {
  return [cluster = std::move(cluster), index = std::move(index)](std::stop_token stop) {
    return std::make_unique<IndexReplica>(cluster, index, std::move(stop));
  };
}

}  // namespace freshet::sql
