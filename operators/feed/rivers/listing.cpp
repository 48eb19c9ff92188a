#include <freshet/operators/feed/rivers/listing.hpp>

#include <format>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/operators/elasticsearch/state/patient_calls.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::feed {
namespace {

constexpr std::size_t page_size = 500;

EsRequest request(HttpMethod method, std::string path, const JsonObject& body) {
  return {.method = method,
          .path = std::move(path),
          .body = std::make_shared<const std::string>(body.text())};
}

/// False if that was the last page.
bool add_hits(JsonView reply, Listing& listing) {
  // A river that is left out would pass for a removed one.
  if (reply["timed_out"].as_bool() || reply["_shards.failed"].as_integer() > 0) {
    throw BadRecord{"some shards did not answer"};
  }
  const std::vector<JsonView> hits = reply["hits.hits"].elements();
  for (const JsonView hit : hits) {
    listing.emplace(hit["_id"].as_text(), hit.find("_source").value_or(JsonView{}));
  }
  return hits.size() == page_size;
}

}  // namespace

Listing list_rivers(EsTransport& cluster, const std::string& index, const std::stop_token& stop) {
  const std::string subject = std::format("the rivers in index {:?}", index);
  elasticsearch::PatientCalls calls{cluster, {.subject = subject}, stop};
  const std::string path = "/" + percent_encode(index);
  // A user who may only read sees a change after the index's own next refresh.
  if (calls.call({.method = HttpMethod::post, .path = path + "/_refresh"}, {403, 404}).status ==
      404) {
    throw Unavailable{std::format("there is no index {:?}: put a river's document there", index)};
  }

  EsRequest next =
      request(HttpMethod::post, path + "/_search?scroll=1m&allow_partial_search_results=false",
              JsonObject{}.add("size", page_size).add("sort", JsonArray{}.add("_doc")));
  try {
    Listing listing;
    JsonObject scroll;
    for (bool more = true; more;) {
      const Json reply = Json::parse(calls.call(std::move(next)).body);
      more = add_hits(reply, listing);
      scroll.set("scroll_id", find_text(reply, "_scroll_id"));
      next = request(HttpMethod::post, "/_search/scroll", JsonObject{scroll}.add("scroll", "1m"));
      // Asking for a page again after its reply was lost would skip it.
      const auto total = reply["hits.total"].find("value").value_or(reply["hits.total"]);
      if (!more && std::cmp_not_equal(total.as_integer(), listing.size())) {
        throw BadRecord{"a page is missing, or two documents have one id"};
      }
    }
    std::ignore = cluster.call(request(HttpMethod::del, "/_search/scroll", scroll), stop);
    return listing;
  } catch (const BadRecord& error) {
    throw Unavailable{std::format("cannot read {}: {}", subject, error.what())};
  }
}

}  // namespace freshet::feed
