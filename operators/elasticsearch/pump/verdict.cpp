#include <freshet/operators/elasticsearch/pump/verdict.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <optional>
#include <span>
#include <string_view>

#include <freshet/operators/elasticsearch/client/old_errors.hpp>
#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::elasticsearch {
namespace {

using enum Verdict;

/// Matches an error that has `type`, is caused by `cause`, says `words`, and whose cause starts
/// with `cause_opening`, each if given.
struct Rule {
  std::string_view type;
  std::string_view cause;
  std::string_view words;
  std::string_view cause_opening;
  Verdict verdict;

  [[nodiscard]] bool matches(const ServerError& error) const {
    return (type.empty() || type == error.type) && (cause.empty() || cause == error.cause_type) &&
           error.cause_reason.starts_with(cause_opening) &&
           (error.reason.contains(words) || error.cause_reason.contains(words));
  }
};

constexpr std::string_view illegal_argument = "illegal_argument_exception";

// The first match counts. Words are looked for only under types whose reasons quote no values.
constexpr auto item_rules = std::to_array<Rule>({
    {.cause = "circuit_breaking_exception", .verdict = retry},
    {.type = "version_conflict_engine_exception", .verdict = retry},

    {.type = "cluster_block_exception", .verdict = blocked},
    {.type = "index_closed_exception", .verdict = blocked},
    {.type = "validation_exception", .verdict = blocked},
    {.type = "index_not_found_exception", .verdict = mistake},
    {.type = illegal_argument, .words = "no write index is defined", .verdict = mistake},
    {.type = illegal_argument, .words = "pipeline with id [", .verdict = mistake},
    {.type = illegal_argument, .words = "are allowed in data streams", .verdict = mistake},
    {.type = illegal_argument, .words = "targeting data stream", .verdict = mistake},
    {.type = illegal_argument, .words = "would have more than 1 type", .verdict = mistake},
    {.type = illegal_argument, .words = "Document ID is not supported", .verdict = mistake},
    {.cause = illegal_argument, .cause_opening = "_id must be unset", .verdict = mistake},

    {.type = "document_parsing_exception", .words = "Limit of total fields", .verdict = suspect},
    {.type = "parse_exception", .verdict = split},
    {.type = "not_x_content_exception", .verdict = split},

    {.type = "mapper_parsing_exception", .verdict = reject},
    {.type = "document_parsing_exception", .verdict = reject},
    {.type = "strict_dynamic_mapping_exception", .verdict = reject},
    {.type = "routing_missing_exception", .verdict = reject},
    {.type = "document_missing_exception", .verdict = reject},
    {.type = "fail_processor_exception", .verdict = reject},
    {.type = "invalid_index_name_exception", .verdict = reject},
    {.type = "script_exception", .verdict = reject},
    {.type = illegal_argument, .cause = "script_exception", .verdict = reject},
    {.type = illegal_argument, .words = "immense term", .verdict = reject},
    {.type = illegal_argument, .words = "cannot be changed from type", .verdict = reject},
    {.type = illegal_argument, .words = "of different type, current_type", .verdict = reject},
    {.type = illegal_argument, .words = "can't merge a non", .verdict = reject},
});

/// Whole requests fail with these because of what one item holds.
constexpr auto content_errors =
    std::to_array<std::string_view>({"x_content_parse_exception", "json_parse_exception",
                                     "parse_exception", "input_coercion_exception"});

Verdict judge_failure(const HttpError& error) {
  using Kind = HttpError::Kind;
  if (error.may_have_landed) return lost;
  const bool misconfigured = error.kind == Kind::invalid_request || error.kind == Kind::tls ||
                             error.kind == Kind::not_http;
  return misconfigured ? mistake : retry;
}

Verdict judge_bad_request(const ServerError& error, Attempt attempt) {
  if (error.type.empty()) return mistake;
  if (error.type == "index_closed_exception") return blocked;
  if (!attempt.alone) return split;
  if (std::ranges::contains(content_errors, error.type)) return reject;
  return attempt.proven ? suspect : mistake;
}

std::string shortened(std::string_view text) {
  constexpr std::size_t longest = 400;
  return log::printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

}  // namespace

ServerError ServerError::in(JsonView holder) {
  const auto error = find_typed(holder, "error", JsonView::Type::object);
  if (!error) return {};
  const JsonView cause = error->find("caused_by").value_or(JsonView{});
  return in_current_terms({.type = find_text(*error, "type"),
                           .reason = find_text(*error, "reason"),
                           .cause_type = find_text(cause, "type"),
                           .cause_reason = find_text(cause, "reason")});
}

std::string ServerError::describe() const {
  std::string text = std::format("{}: {}", shortened(type), shortened(reason));
  if (!cause_type.empty()) {
    text += std::format(" ({}: {})", shortened(cause_type), shortened(cause_reason));
  }
  return text;
}

Verdict judge_request(const EsResult& result, Attempt attempt) {
  if (!result) return judge_failure(result.error());
  if (result->ok()) return done;

  const ServerError error = ServerError::in(Json::try_parse(result->body).value_or(Json{}));
  const int status = current_status(result->status, error);
  if (error.type == "cluster_block_exception") return blocked;
  if (status == 413) return attempt.alone ? reject : too_large;
  if (status == 429) return retry;
  // Only the server's own 503 shows that it is through with the request; a proxy's does not.
  if (status == 503 && !error.type.empty()) return retry;
  if (status >= 500 || status == 408) return lost;
  return status == 400 ? judge_bad_request(error, attempt) : mistake;
}

Verdict judge_item(int status, const ServerError& error, Attempt attempt) {
  const auto* const rule =
      std::ranges::find_if(item_rules, [&](const Rule& each) { return each.matches(error); });
  if (rule != item_rules.end()) {
    return rule->verdict == split && attempt.alone ? reject : rule->verdict;
  }
  status = current_status(status, error);
  if (status == 429 || status >= 500) return retry;
  if (status == 401 || status == 403) return mistake;
  return status == 400 ? suspect : blocked;
}

}  // namespace freshet::elasticsearch
