#include <freshet/operators/elasticsearch/percolate/search.hpp>

#include <array>
#include <format>
#include <iterator>
#include <limits>
#include <utility>

#include <freshet/operators/elasticsearch/client/old_errors.hpp>
#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::elasticsearch {
namespace {

using Kind = SearchFailure::Kind;

ServerError cause_of(JsonView response, JsonView error) {
  ServerError cause = ServerError::in(response);
  const auto roots = find_typed(error, "root_cause", JsonView::Type::array);
  if (roots && cause.type == "search_phase_execution_exception") {
    // Its own reason is only "all shards failed".
    for (const JsonView root : roots->elements()) {
      cause = {.type = find_text(root, "type"), .reason = find_text(root, "reason")};
    }
  }
  return cause;
}

SearchFailure failure_of(JsonView response, JsonView error) {
  // Quotes inside a reason are escaped, so a document's text cannot pass for a type.
  const auto involves = [&](std::string_view type) {
    return error.text().contains(std::format(R"("type":"{}_exception")", type));
  };
  const auto given_status = find_typed(response, "status", JsonView::Type::number);
  const ServerError cause = cause_of(response, error);
  const int status =
      current_status(given_status ? static_cast<int>(given_status->as_integer()) : 500, cause);
  const Kind kind = [&] {
    if (involves("index_not_found")) return Kind::missing;
    if (involves("index_closed") || involves("cluster_block")) return Kind::unavailable;
    if (status == 429 || status == 503 || involves("circuit_breaking")) return Kind::transient;
    if (status == 401 || status == 403) return Kind::forbidden;
    if (status != 400) return Kind::server_error;
    const bool unparsable = involves("mapper_parsing") || involves("document_parsing") ||
                            involves("strict_dynamic_mapping");
    return unparsable ? Kind::unparsable : Kind::bad_request;
  }();
  return {.kind = kind, .reason = std::format("status {}: {}", status, cause.describe())};
}

/// A shard that is not assigned counts neither as successful nor as failed.
std::optional<std::string> incompleteness(JsonView response) {
  const JsonView shards = response["_shards"];
  const std::int64_t total = shards["total"].as_integer();
  const std::int64_t successful = shards["successful"].as_integer();
  if (total == 0 || successful < total || shards["failed"].as_integer() > 0) {
    return std::format("a partial result, from {} of {} shards", successful, total);
  }
  if (response["timed_out"].as_bool()) return "a partial result, as the search timed out";
  return std::nullopt;
}

}  // namespace

Route msearch_route() { return {.path = "/_msearch", .content_type = "application/x-ndjson"}; }

SearchWriter::SearchWriter(const EsPercolateOptions& options) : page_size_{options.page_size} {
  JsonArray fields;
  for (const std::string& field : options.stored_fields) fields.add(field);
  before_documents_ =
      std::format(R"("sort":["_seq_no"],"track_total_hits":true,"track_scores":{},"_source":{},)"
                  R"("query":{{"bool":{{"{}":[{{"percolate":{{"field":)",
                  options.scores, options.stored_fields.empty() ? "false" : fields.text(),
                  options.scores ? "must" : "filter");
  append_json(before_documents_, options.field);
  before_documents_ += R"(,"documents":[)";
}

void SearchWriter::append(std::string& out, std::string_view index, Page page,
                          std::span<const std::string_view> documents) const {
  out += R"({"allow_partial_search_results":false,"index":)";
  append_json(out, index);
  std::format_to(std::back_inserter(out), "}}\n{{\"size\":{},{}", page.size, before_documents_);
  for (const std::string_view& document : documents) {
    if (&document != documents.data()) out += ',';
    out += document;
  }
  out += "]}}";
  if (page.from > 0) {
    std::format_to(std::back_inserter(out), R"(,{{"range":{{"_seq_no":{{"gte":{},"boost":0}}}}}})",
                   page.from);
  }
  out += "]}}}\n";
}

void SearchWriter::append_control(std::string& out, std::string_view index) const {
  append(out, index, {.from = std::numeric_limits<std::int64_t>::max() - 1, .size = page_size_},
         std::array<std::string_view, 1>{"{}"});
}

std::expected<std::vector<SearchOutcome>, std::string> SearchReader::read(
    std::string_view body, std::span<const std::size_t> sizes) {
  try {
    const std::vector<JsonView> responses = reply_.parse(body)["responses"].elements();
    if (responses.size() != sizes.size()) {
      throw BadRecord{std::format("it has {} for {} searches", responses.size(), sizes.size())};
    }
    std::vector<SearchOutcome> outcomes;
    outcomes.reserve(sizes.size());
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      outcomes.push_back(read_response(responses[at], sizes[at]));
    }
    return outcomes;
  } catch (const BadRecord& error) {
    return std::unexpected{
        std::format("an answer that is no full _msearch reply: {}", error.what())};
  }
}

SearchOutcome SearchReader::read_response(JsonView response, std::size_t documents) {
  if (const auto error = response.find("error")) {
    return std::unexpected{failure_of(response, *error)};
  }
  if (auto reason = incompleteness(response)) {
    return std::unexpected{SearchFailure{.kind = Kind::transient, .reason = *std::move(reason)}};
  }

  const JsonView section = response["hits"];
  const std::vector<JsonView> found = section["hits"].elements();
  const auto hits = std::make_shared<std::vector<Hit>>();
  hits->reserve(found.size());
  SearchResult result{.hits = hits, .matches = std::vector<std::vector<const Hit*>>(documents)};
  for (const JsonView each : found) {
    const Hit& hit = hits->emplace_back(read_hit(each));
    result.hit_bytes += sizeof(Hit) + hit.index.size() + hit.id.size() + hit.fields.text().size();
    for (const JsonView slot : each["fields"]["_percolator_document_slot"].elements()) {
      const auto position = static_cast<std::size_t>(slot.as_integer());
      if (position >= documents) throw BadRecord{"a match is for a document that was not sent"};
      result.matches[position].push_back(&hit);
    }
  }

  const JsonView total = section["total"];  // a plain number up to Elasticsearch 6
  if (std::cmp_greater(total.find("value").value_or(total).as_integer(), found.size())) {
    const auto sort = found.empty() ? std::vector<JsonView>{} : found.back()["sort"].elements();
    if (sort.empty()) throw BadRecord{"it leaves matches out, and gives no way to the rest"};
    result.next_page = sort.front().as_integer();
  }
  return result;
}

Hit SearchReader::read_hit(JsonView hit) {
  Hit result{.index = hit["_index"].as_text(), .id = hit["_id"].as_text()};
  if (options_.scores) result.score = hit["_score"].as_double();
  if (!options_.stored_fields.empty()) {
    const auto number = hit.find("_source");
    const auto fields = number ? reply_.source(*number) : JsonView::trusted("{}");
    if (!fields) throw BadRecord{fields.error()};
    result.fields = Json{*fields};
  }
  return result;
}

}  // namespace freshet::elasticsearch
