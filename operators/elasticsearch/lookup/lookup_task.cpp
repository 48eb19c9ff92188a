#include <freshet/operators/elasticsearch/lookup/lookup_task.hpp>

#include <array>
#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>

namespace freshet::elasticsearch {
namespace {

/// No document has a longer one.
constexpr std::size_t longest_id = 512;

Route route_for(const Dialect& dialect, std::string_view index, const EsLookupOptions& options) {
  Route route = mget_route(index, options.source_fields);
  route.path = dialect.with_vectors(std::move(route.path));
  return route;
}

}  // namespace

class LookupTask::MgetBatch final : public QuestionBatch {
 public:
  MgetBatch(LookupTask& task, HeldInputs& held, std::size_t budget)
      : QuestionBatch{held, budget}, task_{task} {}

 private:
  std::shared_ptr<const std::string> body_of(std::span<const Item> sent) override {
    const Clock::time_point now = task_.context_.now();
    for (const Item& item : sent) {
      question<Lookup>(item).sent = true;
      question<Lookup>(item).sent_at = now;
    }
    return QuestionBatch::body_of(sent);
  }

  std::expected<void, std::string> read(const HttpResponse& response, std::span<Item> sent,
                                        Attempt /*attempt*/) override {
    const auto entries = task_.reader_.read(response.body, sent.size());
    if (!entries) return std::unexpected{entries.error()};
    for (std::size_t at = 0; at < sent.size(); ++at) take(sent[at], (*entries)[at]);
    return {};
  }

  void take(Item& item, const MgetEntry& entry) {
    if (entry.verdict != Verdict::done) {
      const bool missing = entry.error_type == "index_not_found_exception";
      item.verdict = missing ? Verdict::blocked : entry.verdict;
      item.reason = std::make_shared<const std::string>(entry.reason);
      return;
    }
    const std::string_view source = entry.found ? entry.source.text() : "";
    if (!admit(item, source.size())) return;
    question<Lookup>(item).source = source;
    answer(item);
    task_.fetched_.add();
  }

  void closed(Question& question) override { task_.closed(static_cast<Lookup&>(question)); }

  LookupTask& task_;
};

LookupTask::LookupTask(const EsConfig& config, const EsLookupOptions& options,
                       const ElasticsearchGetRequest& request, const EsLookupResultOutput& output,
                       BoltContext& context)
    : QueryTask{config, options.query, context},
      request_{request},
      output_{output},
      context_{context},
      fixed_index_{request.fixed_index()},
      route_{route_for(dialect(), fixed_index_, options)},
      cache_{options.cache_bytes, options.cache_age},
      found_{context.counter("found")},
      not_found_{context.counter("not_found")},
      fetched_{context.counter("fetched")},
      cache_hits_{context.counter("cache_hits")} {
  if (!fixed_index_.empty()) try_index();
}

void LookupTask::try_index() {
  const auto body = try_request(mget_request(route_, std::array{MgetKey{.id = "freshet-trial"}}));
  if (!body) return;
  const auto entries = reader_.read(*body, 1);
  if (!entries || entries->front().verdict != Verdict::mistake) return;
  throw ConfigError{
      std::format("{}. Name one index that exists and may be read, or create it first",
                  entries->front().reason)};
}

std::shared_ptr<Question> LookupTask::ask(const Tuple& input) {
  const EsValue given_id = request_.id(input);
  const EsValue given_index = fixed_index_.empty() ? request_.index(input) : EsValue{};
  const EsValue given_type = request_.type(input);
  const EsValue given_routing = request_.routing(input);
  const std::string_view id = spell(given_id.value(), "id", id_);
  const std::string_view type = spell(given_type.value(), "type", type_);
  const bool may_exist = !id.empty() && id.size() <= longest_id;
  const std::string_view index = may_exist && fixed_index_.empty()
                                     ? index_named(given_index.value(), index_)
                                     : spell(given_index.value(), "index", index_);
  key_.clear();
  std::size_t text_size = 0;
  if (may_exist) {
    append_mget_key(key_, {.index = index,
                           .type = dialect().has_mapping_types() ? type : "",
                           .id = id,
                           .routing = spell(given_routing.value(), "routing", routing_)});
    text_size = key_.size();
    key_ += type;
    if (std::shared_ptr<Lookup> same = reusable(key_)) return same;
  }

  auto lookup = std::make_shared<Lookup>();
  lookup->key = key_;
  lookup->index = index;
  lookup->type = type;
  lookup->id = id;
  lookup->question_bytes = sizeof(Lookup) + key_.size() + index.size() + type.size() + id.size();
  if (!may_exist) {
    lookup->state = Question::State::answered;
    return lookup;
  }
  open_.erase(lookup->key);
  open_.emplace(lookup->key, lookup);
  submit(route_, std::string_view{key_}.substr(0, text_size), lookup);
  return lookup;
}

/// Without a cache, a tuple must not get an answer that was read before the tuple came.
std::shared_ptr<Lookup> LookupTask::reusable(std::string_view key) {
  const auto open = open_.find(key);
  if (open != open_.end() && !open->second->sent) return open->second;
  if (!cache_.enabled()) return nullptr;
  const Clock::time_point now = context_.now();
  if (open != open_.end()) return cache_.is_fresh(*open->second, now) ? open->second : nullptr;
  std::shared_ptr<Lookup> cached = cache_.find(key, now);
  if (cached) cache_hits_.add();
  return cached;
}

void LookupTask::closed(const Lookup& lookup) {
  const auto open = open_.find(lookup.key);
  if (open == open_.end() || open->second.get() != &lookup) return;
  if (cache_.enabled() && lookup.state == Question::State::answered) cache_.put(open->second);
  open_.erase(open);
}

std::unique_ptr<QuestionBatch> LookupTask::make_batch(HeldInputs& held, std::size_t budget) {
  return std::make_unique<MgetBatch>(*this, held, budget);
}

void LookupTask::emit(const Tuple& input, const Question& answered, EsRows& rows) {
  const auto& lookup = static_cast<const Lookup&>(answered);
  const bool found = !lookup.source.empty();
  output_.to_values(input,
                    {.index = fixed_index_.empty() ? lookup.index : fixed_index_,
                     .type = lookup.type,
                     .id = lookup.id,
                     .found = found,
                     .source = found ? JsonView::trusted(lookup.source) : JsonView{}},
                    rows);
  (found ? found_ : not_found_).add();
}

}  // namespace freshet::elasticsearch
