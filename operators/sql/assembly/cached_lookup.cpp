#include <freshet/operators/sql/assembly/cached_lookup.hpp>

#include <utility>
#include <vector>

namespace freshet::sql {
namespace {

struct Entry : elasticsearch::Lookup {
  std::int64_t version = 0;
};

}  // namespace

CachedLookup::CachedLookup(std::unique_ptr<Lookup> lookup, const CacheOptions& options)
    : lookup_{std::move(lookup)},
      cache_{options.time.count() > 0 ? options.bytes : 0, options.time},
      by_version_{options.by_version} {}

std::size_t CachedLookup::fetch(std::span<const JsonView> keys, std::int64_t version,
                                Clock::time_point now, Answers& answers) {
  if (!cache_.enabled()) {
    if (!keys.empty()) lookup_->fetch(keys, answers);
    return 0;
  }
  std::vector<JsonView> unknown;
  std::vector<std::size_t> positions;
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const auto entry = std::static_pointer_cast<Entry>(cache_.find(keys[at].text(), now));
    if (!entry || (by_version_ && entry->version < version)) {
      unknown.push_back(keys[at]);
      positions.push_back(at);
    } else if (!entry->source.empty()) {
      answers.set(at, JsonView::trusted(entry->source));
    }
  }

  Answers fetched{unknown.size(), answers.most_bytes()};
  if (!unknown.empty()) lookup_->fetch(unknown, fetched);
  for (std::size_t at = 0; at < unknown.size(); ++at) {
    auto entry = std::make_shared<Entry>();
    if (const auto answer = fetched.get(at)) {
      answers.set(positions[at], *answer);
      entry->source = answer->text();
    }
    entry->key = unknown[at].text();
    entry->version = version;
    entry->sent_at = now;
    entry->question_bytes = sizeof(Entry) + entry->key.capacity();
    entry->answer_bytes = entry->source.capacity();
    cache_.put(std::move(entry));
  }
  return keys.size() - unknown.size();
}

}  // namespace freshet::sql
