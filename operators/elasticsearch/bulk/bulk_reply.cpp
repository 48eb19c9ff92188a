#include <freshet/operators/elasticsearch/bulk/bulk_reply.hpp>

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::elasticsearch {
namespace {

using Kind = BulkException::Kind;
using Exceptions = std::vector<BulkException>;

/// Nothing if the item was applied. Throws `BadRecord` if it is no item.
std::optional<BulkException> read_item(JsonView item, std::size_t position) {
  const auto members = item.members();
  if (members.size() != 1) throw BadRecord{"an item names no action"};
  const auto& [action, outcome] = members.front();
  const std::int64_t number = outcome["status"].as_integer();
  if (!std::in_range<int>(number)) throw BadRecord{"an item's status is none of HTTP's"};
  const auto status = static_cast<int>(number);
  const bool applied = (status >= 200 && status < 300) || (status == 404 && action == "delete");
  if (!applied || outcome.find("error")) {
    return BulkException{position, Kind::failed, status, ServerError::in(outcome)};
  }
  if (find_text(outcome, "failure_store") == "used") {
    return BulkException{position, Kind::diverted, status};
  }
  if (find_text(outcome, "result") == "noop") return BulkException{position, Kind::noop, status};
  return std::nullopt;
}

/// A filtered reply without errors repeats a few short texts, so each is parsed only once. Gives
/// nothing for any other reply.
std::optional<Exceptions> read_repetitive(std::string_view body, std::size_t count) {
  constexpr std::string_view head = R"({"errors":false,"items":[)";
  constexpr std::size_t most_texts = 12;
  if (!body.starts_with(head)) return std::nullopt;
  body.remove_prefix(head.size());

  struct Known {
    std::string_view text;
    std::optional<BulkException> exception;
  };
  std::vector<Known> known;
  Exceptions exceptions;
  for (std::size_t position = 0; position < count; ++position) {
    auto match =
        std::ranges::find_if(known, [&](const Known& each) { return body.starts_with(each.text); });
    if (match == known.end()) {
      const std::string_view text = body.substr(0, std::min(body.find("}}"), body.size()) + 2);
      const auto item = Json::try_parse(text);
      if (!item || known.size() == most_texts) return std::nullopt;
      match = known.emplace(known.end(), text, read_item(*item, position));
    }
    if (match->exception) exceptions.emplace_back(*match->exception).position = position;
    body.remove_prefix(match->text.size());
    if (!body.starts_with(position + 1 < count ? ',' : ']')) return std::nullopt;
    body.remove_prefix(1);
  }
  return body == "}" ? std::optional{std::move(exceptions)} : std::nullopt;
}

Exceptions read_any(std::string_view body, std::size_t count) {
  const Json reply = Json::parse(body);
  const std::vector<JsonView> items = reply["items"].elements();
  if (items.size() != count) {
    throw BadRecord{std::format("it has {} items for {} actions", items.size(), count)};
  }
  Exceptions exceptions;
  for (std::size_t position = 0; position < count; ++position) {
    if (auto exception = read_item(items[position], position)) {
      exceptions.push_back(*std::move(exception));
    }
  }
  return exceptions;
}

}  // namespace

std::expected<Exceptions, std::string> read_bulk_reply(std::string_view body, std::size_t count) {
  try {
    if (auto exceptions = read_repetitive(body, count)) return *std::move(exceptions);
    return read_any(body, count);
  } catch (const BadRecord& error) {
    return std::unexpected{std::format("an answer that is no full bulk reply: {}", error.what())};
  }
}

}  // namespace freshet::elasticsearch
