#include <freshet/operators/elasticsearch/lookup/lookup_cache.hpp>

#include <iterator>
#include <utility>

namespace freshet::elasticsearch {
namespace {

std::size_t bytes_of(const Lookup& lookup) {
  constexpr std::size_t list_and_map_nodes = 112;
  return lookup.question_bytes + lookup.answer_bytes + list_and_map_nodes;
}

}  // namespace

std::shared_ptr<Lookup> LookupCache::find(std::string_view key, Clock::time_point now) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  if (!is_fresh(**found->second, now)) {
    erase(found->second);
    return nullptr;
  }
  uses_.splice(uses_.begin(), uses_, found->second);
  return uses_.front();
}

void LookupCache::put(std::shared_ptr<Lookup> answered) {
  if (const auto older = by_key_.find(answered->key); older != by_key_.end()) erase(older->second);
  const std::size_t bytes = bytes_of(*answered);
  if (bytes > most_bytes_) return;
  while (bytes_ + bytes > most_bytes_) erase(std::prev(uses_.end()));
  bytes_ += bytes;
  uses_.push_front(std::move(answered));
  by_key_.emplace(uses_.front()->key, uses_.begin());
}

void LookupCache::erase(Uses::iterator use) {
  bytes_ -= bytes_of(**use);
  by_key_.erase((*use)->key);
  uses_.erase(use);
}

}  // namespace freshet::elasticsearch
