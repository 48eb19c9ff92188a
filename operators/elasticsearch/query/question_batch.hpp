#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <freshet/operators/elasticsearch/pump/batch.hpp>
#include <freshet/operators/elasticsearch/query/held_inputs.hpp>

namespace freshet::elasticsearch {

/// A batch of questions. A subclass reads the answers to them.
class QuestionBatch : public Batch {
 public:
  QuestionBatch(HeldInputs& held, std::size_t answer_budget)
      : held_{held}, answer_budget_{answer_budget} {}

  /// Goes with each `Pump::add`.
  void push(std::shared_ptr<Question> question) { questions_.push_back(std::move(question)); }

 protected:
  template <class Kind = Question>
  [[nodiscard]] Kind& question(const Item& item) const {
    return static_cast<Kind&>(*questions_[item.position]);
  }

  /// Whether the item may keep its answer, which takes `bytes`. If not, it has got its verdict.
  /// Once waiting answers fill their budget, only one that lets the oldest input go on is kept.
  bool admit(Item& item, std::size_t bytes);
  void answer(Item& item);

  /// The question is no longer open.
  virtual void closed(Question& /*question*/) {}
  /// The reply for this item alone is past the limit.
  virtual Verdict judge_oversized(const Item& /*item*/) { return Verdict::reject; }

 private:
  Verdict judge(const EsResult& result, std::span<Item> sent, Attempt attempt) final;
  void conclude(std::span<Item> items, std::size_t sent, Clock::time_point now) final;
  void clear() final { questions_.clear(); }

  HeldInputs& held_;
  std::size_t answer_budget_;
  std::vector<std::shared_ptr<Question>> questions_;  // null once finished
  // How things stood when the reply came.
  bool has_room_ = true;
  bool has_oldest_ = false;
};

}  // namespace freshet::elasticsearch
