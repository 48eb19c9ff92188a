#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <freshet/operators/sql/session.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::sql {

/// What a lookup found for each of its keys.
class Answers {
 public:
  Answers(std::size_t keys, std::size_t most_bytes) : places_(keys), most_bytes_{most_bytes} {}

  /// Copies `answer` for the key at `position`. Throws as `require_room` does.
  void set(std::size_t position, JsonView answer);
  /// It lasts until the next `set`.
  [[nodiscard]] std::optional<JsonView> get(std::size_t position) const;

  /// Throws `BadRecord` if `bytes` more would be past the limit, so that fewer keys are asked for.
  void require_room(std::size_t bytes) const;
  [[nodiscard]] std::size_t bytes() const { return text_.size(); }
  [[nodiscard]] std::size_t most_bytes() const { return most_bytes_; }

 private:
  struct Place {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  std::vector<Place> places_;
  std::string text_;
  std::size_t most_bytes_;
};

struct LookupContext {
  /// Set when the run is given up. A call that blocks must end then.
  std::stop_token stop;
  /// For a lookup that waits out an outage by itself.
  WaitListener on_wait;
};

/// Gives the values for a batch of keys. Derive from it to assemble documents from any service.
/// Each task has its own instance, which is called by one thread at a time and may block.
class Lookup {
 public:
  Lookup() = default;
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  virtual ~Lookup() = default;

  /// Called before the first record is read. An exception ends the run.
  virtual void open(const LookupContext& /*context*/) {}

  /// Sets an answer for each key that has one. The keys differ from each other, and each is a
  /// string, a number or a boolean, or for a key of several fields an array of those.
  ///
  /// After `Unavailable` it is called again, with back-off. After `BadRecord` it is called with
  /// fewer keys, until the record at fault is alone and becomes a dead letter. Any other exception
  /// ends the run.
  virtual void fetch(std::span<const JsonView> keys, Answers& answers) = 0;
};

using LookupMaker = std::function<std::unique_ptr<Lookup>()>;

}  // namespace freshet::sql
