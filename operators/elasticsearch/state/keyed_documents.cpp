#include <freshet/operators/elasticsearch/state/keyed_documents.hpp>

#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/bulk_reply.hpp>
#include <freshet/operators/elasticsearch/bulk/refresh.hpp>
#include <freshet/operators/elasticsearch/state/patient_calls.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/transactional/stamp.hpp>

namespace freshet::elasticsearch {
namespace {

using Item = Batch::Item;
using Read = std::expected<void, std::string>;

Route bulk_route(const Dialect& dialect, std::string_view index) {
  return {.path = dialect.bulk_path(index) + "?filter_path=errors,items.*.status,items.*.error",
          .content_type = "application/x-ndjson"};
}

/// Left to guess, the server would take a first key of 7 or "2025-01-01" for a rule that all keys
/// are numbers or dates. Dynamic templates give way to the fields that a user's template maps.
JsonObject mappings_for(const Fields& key) {
  JsonArray templates;
  const auto add = [&](std::string_view condition, std::string_view value, std::string_view type) {
    const JsonObject rule =
        JsonObject{}.add(condition, value).add("mapping", JsonObject{}.add("type", type));
    templates.add(JsonObject{}.add(std::format("freshet {} {}", type, value), rule));
  };
  for (const std::string& field : key) add("path_match", field, "keyword");
  // A total that starts as an integer may turn real, and a `long` would cut its fraction off.
  add("path_match", "count", "long");
  add("match_mapping_type", "long", "double");
  add("match_mapping_type", "double", "double");
  const JsonObject stamp = JsonObject{}.add("type", "object").add("enabled", false);
  return JsonObject{}
      .add("dynamic_templates", templates)
      .add("properties", JsonObject{}.add(transactional::stamp_member, stamp));
}

void append_action(std::string& out, const MapState::Put& put) {
  out += put.version.empty() ? R"({"create":{"_id":)" : R"({"index":{"_id":)";
  append_json(out, put.key);
  if (!put.version.empty()) out.append(",").append(put.version);
  out.append("}}\n").append(put.document.text()).append("\n");
}

void set_verdict(Item& item, Verdict verdict, std::string reason) {
  item.verdict = verdict;
  item.reason = std::make_shared<const std::string>(std::move(reason));
}

}  // namespace

KeyedDocuments::KeyedDocuments(std::unique_ptr<EsTransport> transport, std::string index,
                               const EsIndexOptions& options, TaskContext& context)
    : index_{std::move(index)},
      refresh_{options.refresh},
      indexed_{context.counter("indexed")},
      task_{context},
      transport_{std::move(transport)},
      dialect_{transport_->connect(context.abort_token())},
      reads_{mget_route(index_), options.requests, *transport_, task_},
      writes_{bulk_route(dialect_, index_), options.requests, *transport_, task_} {}

void KeyedDocuments::create_index(const Fields& key) {
  PatientCalls{*transport_, {.subject = std::format(R"(index "{}")", index_)}, task_.abort_token()}
      .create_index(dialect_, index_, JsonObject{}.add("mappings", mappings_for(key)).text());
  must_exist_ = true;
}

std::vector<std::optional<MapState::Entry>> KeyedDocuments::get(
    std::span<const std::string_view> keys) {
  std::vector<std::optional<MapState::Entry>> found(keys.size());
  const auto read = [&](const HttpResponse& response, std::span<Item> sent, std::size_t first,
                        Attempt /*attempt*/) -> Read {
    const auto entries = reader_.read(response.body, sent.size());
    if (!entries) return std::unexpected{entries.error()};
    for (const auto& [item, entry] : std::views::zip(sent, *entries)) {
      item.verdict = Verdict::done;
      if (entry.error_type == "index_not_found_exception") {
        if (!must_exist_) continue;
        throw FatalError{std::format(
            R"(index "{}" was deleted during the run, or could not be created)", index_)};
      }
      if (entry.verdict != Verdict::done) set_verdict(item, entry.verdict, entry.reason);
      if (!entry.found) continue;
      found[first + item.position] = {
          .document = Json{entry.source},
          .version = std::format(R"("if_seq_no":{},"if_primary_term":{})", entry.seq_no,
                                 entry.primary_term)};
    }
    return {};
  };
  reads_.run({.items = keys.size(),
              .append =
                  [&](std::string& out, std::size_t item) {
                    append_mget_key(out, {.type = dialect_.default_type(), .id = keys[item]});
                  },
              .read = read,
              .reject = [](std::size_t, const std::string& reason) { throw FatalError{reason}; }});
  return found;
}

std::vector<MapState::Outcome> KeyedDocuments::put(std::span<const MapState::Put> puts) {
  using Kind = MapState::Outcome::Kind;
  std::vector<MapState::Outcome> outcomes(puts.size());
  const auto read = [&](const HttpResponse& response, std::span<Item> sent, std::size_t first,
                        Attempt attempt) -> Read {
    const auto exceptions = read_bulk_reply(response.body, sent.size());
    if (!exceptions) return std::unexpected{exceptions.error()};
    for (Item& item : sent) item.verdict = Verdict::done;
    for (const BulkException& exception : *exceptions) {
      Item& item = sent[exception.position];
      // A write that is sent again after a lost reply ends here too. Reading the key tells.
      if (exception.status == 409) {
        outcomes[first + item.position].kind = Kind::conflict;
        continue;
      }
      set_verdict(item, judge_item(exception.status, exception.error, attempt),
                  std::format(R"(status {} from index "{}": {})", exception.status, index_,
                              exception.error.describe()));
    }
    return {};
  };
  written_ = true;
  writes_.run(
      {.items = puts.size(),
       .append = [&](std::string& out, std::size_t item) { append_action(out, puts[item]); },
       .read = read,
       .reject =
           [&](std::size_t item, const std::string& reason) {
             outcomes[item] = {.kind = Kind::refused, .reason = reason};
           }});
  indexed_.add(static_cast<std::uint64_t>(
      std::ranges::count(outcomes, Kind::written, &MapState::Outcome::kind)));
  return outcomes;
}

void KeyedDocuments::cleanup() {
  if (refresh_ && written_) make_searchable(*transport_, {index_}, task_.abort_token());
}

}  // namespace freshet::elasticsearch
