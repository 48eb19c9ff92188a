#include <freshet/operators/elasticsearch/query/held_inputs.hpp>

#include <utility>

namespace freshet::elasticsearch {

void HeldInputs::hold(const Tuple& tuple, Receipt receipt, std::shared_ptr<Question> question) {
  if (question->askers++ == 0) {
    input_bytes_ += question->question_bytes;
    answer_bytes_ += question->answer_bytes;
    if (question->state == Question::State::open) put_.push_back(question);
  }
  std::size_t bytes = sizeof(Input);
  for (std::size_t at = 0; at < tuple.size(); ++at)
    bytes += sizeof(Value) + tuple[at].data().size();
  input_bytes_ += bytes;
  inputs_.emplace_back(tuple, std::move(receipt), std::move(question), bytes);
}

std::optional<HeldInputs::Input> HeldInputs::take_settled() {
  if (inputs_.empty() || inputs_.front().question->state == Question::State::open) {
    return std::nullopt;
  }
  std::optional<Input> input{std::move(inputs_.front())};
  inputs_.pop_front();
  forget(*input);
  skip_settled();
  return input;
}

void HeldInputs::drop_stale() {
  std::erase_if(inputs_, [&](const Input& input) {
    if (!input.receipt.stale()) return false;
    forget(input);
    return true;
  });
  std::erase_if(put_, [](const std::weak_ptr<Question>& each) { return each.expired(); });
}

void HeldInputs::forget(const Input& input) {
  input_bytes_ -= input.bytes;
  Question& question = *input.question;
  if (--question.askers > 0) return;
  input_bytes_ -= question.question_bytes;
  answer_bytes_ -= question.answer_bytes;
}

void HeldInputs::grow(Question& question, std::size_t bytes) {
  question.answer_bytes += bytes;
  if (question.askers > 0) answer_bytes_ += bytes;
}

bool HeldInputs::is_oldest(const Question& question) {
  skip_settled();
  return !put_.empty() && put_.front().lock().get() == &question;
}

void HeldInputs::skip_settled() {
  for (; !put_.empty(); put_.pop_front()) {
    const std::shared_ptr<Question> question = put_.front().lock();
    if (question && question->state == Question::State::open) return;
  }
}

}  // namespace freshet::elasticsearch
