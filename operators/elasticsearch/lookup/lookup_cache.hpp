#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include <freshet/operators/elasticsearch/query/held_inputs.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// The question for one document.
struct Lookup : Question {
  std::string key;  ///< The same for equal lookups.
  std::string index;
  std::string type;
  std::string id;
  bool sent = false;
  Clock::time_point sent_at;  ///< Its answer is no older than this.
  std::string source;         ///< Empty if there is no such document.
};

/// The most recently used answers, up to a size and an age. It is handed the time.
class LookupCache {
 public:
  LookupCache(std::size_t most_bytes, Clock::duration longest_age)
      : most_bytes_{most_bytes}, longest_age_{longest_age} {}

  [[nodiscard]] bool enabled() const { return most_bytes_ > 0; }
  [[nodiscard]] bool is_fresh(const Lookup& lookup, Clock::time_point now) const {
    return now - lookup.sent_at < longest_age_;
  }

  /// Null if there is no fresh answer.
  std::shared_ptr<Lookup> find(std::string_view key, Clock::time_point now);
  void put(std::shared_ptr<Lookup> answered);

 private:
  using Uses = std::list<std::shared_ptr<Lookup>>;

  void erase(Uses::iterator use);

  std::size_t most_bytes_;
  Clock::duration longest_age_;
  std::size_t bytes_ = 0;
  Uses uses_;  // the latest first
  std::unordered_map<std::string_view, Uses::iterator> by_key_;
};

}  // namespace freshet::elasticsearch
