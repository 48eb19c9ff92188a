#include <freshet/operators/elasticsearch/query/question_batch.hpp>

#include <string>

namespace freshet::elasticsearch {

Verdict QuestionBatch::judge(const EsResult& result, std::span<Item> sent, Attempt attempt) {
  if (!result && result.error().kind == HttpError::Kind::reply_too_large) {
    return attempt.alone ? judge_oversized(sent.front()) : Verdict::too_large;
  }
  has_room_ = held_.answer_bytes() < answer_budget_;
  has_oldest_ = held_.is_oldest(question(sent.front()));
  return judge_request(result, attempt);
}

bool QuestionBatch::admit(Item& item, std::size_t bytes) {
  if (has_room_ || held_.is_oldest(question(item))) {
    held_.grow(question(item), bytes);
    return true;
  }
  static const auto reason =
      std::make_shared<const std::string>("answers that wait for an earlier one fill buffer_bytes");
  item.verdict = has_oldest_ ? Verdict::too_large : Verdict::retry;
  item.reason = reason;
  return false;
}

void QuestionBatch::answer(Item& item) {
  item.verdict = Verdict::done;
  question(item).state = Question::State::answered;
}

void QuestionBatch::conclude(std::span<Item> items, std::size_t sent, Clock::time_point /*now*/) {
  for (std::size_t at = 0; at < items.size(); ++at) {
    Item& item = items[at];
    Question& asked = question(item);
    if (at < sent && item.verdict == Verdict::reject) {
      asked.state = Question::State::rejected;
      asked.rejection = item.reason;
    } else if (asked.state == Question::State::open) {
      if (asked.askers > 0) continue;
      asked.state = Question::State::abandoned;
    }
    item.finished = true;
    closed(asked);
    questions_[item.position].reset();
  }
}

}  // namespace freshet::elasticsearch
