#include <freshet/tests/support/partial_bulk.hpp>

#include <strings.h>

#include <freshet/tests/support/raw_json.hpp>

namespace freshet::testing {
namespace {

// Repeats the index and id of the action line, as the server does.
std::string item_result(const SentItem& item, std::string_view outcome) {
  std::string result = "{\"" + item.action + "\":{";
  for (const auto& [name, value] : json_members(json_at(item.action_line, {item.action}))) {
    if (name == "_index" || name == "_id") {
      result.append("\"").append(name).append("\":").append(value).append(",");
    }
  }
  return result.append(outcome).append("}}");
}

std::string bulk_reply(bool errors, const std::vector<std::string>& results) {
  std::string body = errors ? R"({"errors":true,"items":[)" : R"({"errors":false,"items":[)";
  for (const char* separator = ""; const auto& result : results) {
    body.append(std::exchange(separator, ",")).append(result);
  }
  return body + "]}";
}

}  // namespace

PartialBulk::PartialBulk(const HttpRequest& request, const fault::RefuseItems& refusal)
    : remainder_{.method = request.method, .target = request.target, .headers = request.headers} {
  std::erase_if(remainder_.headers, [](const auto& header) {
    return ::strcasecmp(header.first.c_str(), "Content-Encoding") == 0 ||
           ::strcasecmp(header.first.c_str(), "Accept-Encoding") == 0;
  });
  const auto error = fault::server_error(refusal.status, refusal.type, refusal.reason).body;
  const auto outcome = std::string_view{error}.substr(1, error.size() - 2);
  for (const auto& item : bulk_items(request)) {
    if (refusal.chosen(item)) {
      refusals_.push_back(item_result(item, outcome));
      continue;
    }
    refusals_.emplace_back();
    remainder_.body += item.action_line + "\n";
    if (item.action != "delete") remainder_.body += item.source + "\n";
  }
}

HttpResponse PartialBulk::merge(HttpResponse reply) const {
  if (reply.status != 200) return reply;
  const auto forwarded = json_elements(json_at(reply.body, {"items"}));
  if (forwarded.size() == refusals_.size()) return reply;
  auto results = refusals_;
  for (std::size_t next = 0; auto& result : results) {
    if (result.empty()) result = forwarded.at(next++);
  }
  reply.body = bulk_reply(true, results);
  return reply;
}

HttpResponse all_items_done(const HttpRequest& request) {
  std::vector<std::string> results;
  for (const auto& item : bulk_items(request)) {
    const bool creates = item.action == "index" || item.action == "create";
    results.push_back(item_result(item, creates ? R"("status":201)" : R"("status":200)"));
  }
  return {.body = bulk_reply(false, results)};
}

}  // namespace freshet::testing
