#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <freshet/operators/elasticsearch/bulk/bulk_reply.hpp>
#include <freshet/operators/elasticsearch/bulk/write.hpp>
#include <freshet/operators/elasticsearch/pump/batch.hpp>

namespace freshet::elasticsearch {

/// A batch of writes. It reads what the server's answer means for each.
class BulkBatch final : public Batch {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    /// As `Batch::conclude`.
    virtual void conclude(BulkBatch& batch, std::span<Item> items, std::size_t sent,
                          Clock::time_point now) = 0;
  };

  BulkBatch(Owner& owner, bool reject_existing)
      : owner_{owner}, reject_existing_{reject_existing} {}

  /// Goes with each `Pump::add`.
  void push(Write&& write) { writes_.push_back(std::move(write)); }
  Write& operator[](const Item& item) { return writes_[item.position]; }

 private:
  std::expected<void, std::string> read(const HttpResponse& response, std::span<Item> sent,
                                        Attempt attempt) override;
  void conclude(std::span<Item> items, std::size_t sent, Clock::time_point now) override {
    owner_.conclude(*this, items, sent, now);
  }
  void clear() override { writes_.clear(); }

  void judge_failed(Item& item, const BulkException& exception, Attempt attempt);

  Owner& owner_;
  bool reject_existing_;
  std::vector<Write> writes_;
};

}  // namespace freshet::elasticsearch
