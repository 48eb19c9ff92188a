#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/elasticsearch/pump/verdict.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// Where items are posted, and how their texts make a body.
struct Route {
  std::string path;
  std::string content_type = "application/json";
  std::string head;
  std::string separator;
  std::string tail;
};

/// Items that a `Pump` sends in order, by one request at a time, until all are finished with. The
/// pump knows only their text. What they are is for a subclass to keep, by position.
class Batch {
 public:
  struct Item {
    std::uint32_t position = 0;  ///< How many were added before it.
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    Verdict verdict = Verdict::retry;
    bool finished = false;
    std::shared_ptr<const std::string> reason;  ///< For any verdict but `done`.
  };

  Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  virtual ~Batch() = default;

  /// Tells it from every other batch that its pump holds.
  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] const Route& route() const { return *route_; }
  [[nodiscard]] std::string_view text(const Item& item) const {
    return std::string_view{*body_}.substr(item.offset, item.size);
  }

 protected:
  /// A body with `sent`, which are its first unfinished items. It is a copy only if some are left
  /// out.
  virtual std::shared_ptr<const std::string> body_of(std::span<const Item> sent);

  /// As `judge_request`.
  virtual Verdict judge(const EsResult& result, std::span<Item> /*sent*/, Attempt attempt) {
    return judge_request(result, attempt);
  }

  /// Gives each item that was `sent` its verdict, or says why this is no full answer to them.
  virtual std::expected<void, std::string> read(const HttpResponse& response, std::span<Item> sent,
                                                Attempt attempt) = 0;

  /// The first `sent` of the `items` have a new verdict. Marks as finished each that is done or
  /// rejected, and any other that it takes back. It must not call the pump.
  virtual void conclude(std::span<Item> items, std::size_t sent, Clock::time_point now) = 0;

  /// Forgets its items, to be filled again.
  virtual void clear() = 0;

 private:
  friend class Pump;

  void open(std::uint32_t number, const Route& route);
  void add(std::initializer_list<std::string_view> parts) {
    std::string& body = *body_;
    if (added_ > 0 && !route_->separator.empty()) body += route_->separator;
    const std::size_t offset = body.size();
    for (const std::string_view part : parts) {
      if (!part.empty()) body += part;
    }
    items_.emplace_back(added_++, static_cast<std::uint32_t>(offset),
                        static_cast<std::uint32_t>(body.size() - offset));
  }
  void close() { *body_ += route_->tail; }

  /// How many of the first items fit these limits, and at least one.
  [[nodiscard]] std::size_t fitting(std::size_t items, std::size_t bytes) const;
  /// Calls `conclude`, and drops the items that it finished.
  void settle(std::size_t sent, Clock::time_point now);

  std::uint32_t number_ = 0;
  const Route* route_ = nullptr;
  std::shared_ptr<std::string> body_;
  std::vector<Item> items_;  // those that are not finished
  std::uint32_t added_ = 0;
};

}  // namespace freshet::elasticsearch
