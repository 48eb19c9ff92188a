#include <freshet/operators/elasticsearch/lookup/mget.hpp>

#include <format>
#include <memory>
#include <optional>
#include <utility>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::elasticsearch {
namespace {

/// Entries have no status, so the error's type has to tell.
Verdict judge_entry(const ServerError& error) {
  if (error.type == "routing_missing_exception") return Verdict::reject;
  if (error.type == "index_closed_exception" || error.type == "cluster_block_exception") {
    return Verdict::blocked;
  }
  const bool mistaken = error.type == "index_not_found_exception" ||
                        error.type == "security_exception" ||
                        error.type == "illegal_argument_exception";  // an alias of several indices
  return mistaken ? Verdict::mistake : Verdict::retry;
}

MgetEntry failed(JsonView document, Verdict verdict, std::string type, std::string_view cause) {
  return {.verdict = verdict,
          .error_type = std::move(type),
          .reason = std::format(R"(a lookup in index "{}": {})",
                                log::printable(find_text(document, "_index")), cause)};
}

}  // namespace

Route mget_route(std::string_view index, std::span<const std::string> source_fields) {
  // No `filter_path`: it would have the server reprint the sources.
  std::string path = index.empty() ? "/_mget" : std::format("/{}/_mget", percent_encode(index));
  for (const std::string& field : source_fields) {
    path += &field == source_fields.data() ? "?_source_includes=" : ",";
    path += percent_encode(field);
  }
  return {.path = std::move(path), .head = R"({"docs":[)", .separator = ",", .tail = "]}"};
}

void append_mget_key(std::string& out, const MgetKey& key) {
  out += R"({"_id":)";
  append_json(out, key.id);
  for (const auto& [name, value] : {std::pair{R"(,"_index":)", key.index},
                                    {R"(,"_type":)", key.type},
                                    {R"(,"routing":)", key.routing}}) {
    if (value.empty()) continue;
    out += name;
    append_json(out, value);
  }
  out += '}';
}

EsRequest mget_request(const Route& route, std::span<const MgetKey> keys) {
  auto body = std::make_shared<std::string>(route.head);
  for (const MgetKey& key : keys) {
    if (&key != keys.data()) *body += route.separator;
    append_mget_key(*body, key);
  }
  *body += route.tail;
  return {.method = HttpMethod::post, .path = route.path, .body = std::move(body)};
}

std::expected<std::span<const MgetEntry>, std::string> MgetReader::read(std::string_view body,
                                                                        std::size_t count) {
  try {
    const std::vector<JsonView> documents = reply_.parse(body)["docs"].elements();
    if (documents.size() != count) {
      throw BadRecord{std::format("it has {} entries for {} keys", documents.size(), count)};
    }
    entries_.clear();
    for (const JsonView document : documents) entries_.push_back(read_entry(document));
    return entries_;
  } catch (const BadRecord& error) {
    return std::unexpected{std::format("an answer that is no full _mget reply: {}", error.what())};
  }
}

MgetEntry MgetReader::read_entry(JsonView document) {
  if (document.type() != JsonView::Type::object) throw BadRecord{"an entry is not an object"};
  MgetEntry entry;
  std::optional<bool> found;
  std::optional<JsonView> source_number;
  for (json_text::Children member{document.text()}; member.next();) {
    const std::string_view name = member.quoted_name();
    const JsonView value = JsonView::trusted(member.value());
    if (name == R"("found")") found = value.as_bool();
    if (name == R"("_source")") source_number = value;
    if (name == R"("_seq_no")") entry.seq_no = value.as_integer();
    if (name == R"("_primary_term")") entry.primary_term = value.as_integer();
    if (name == R"("error")") {
      const ServerError error = ServerError::in(document);
      return failed(document, judge_entry(error), error.type, error.describe());
    }
  }
  if (!found) throw BadRecord{"an entry says neither whether it was found nor what failed"};
  if (!*found) return entry;
  if (!source_number) {
    return failed(document, Verdict::mistake, {},
                  "it keeps no sources; use an index whose mapping enables _source");
  }
  const auto source = reply_.source(*source_number);
  if (!source) {
    return failed(document, Verdict::reject, {},
                  std::format(R"(the stored document "{}" is not valid JSON: {})",
                              log::printable(find_text(document, "_id")), source.error()));
  }
  entry.found = true;
  entry.source = *source;
  return entry;
}

}  // namespace freshet::elasticsearch
