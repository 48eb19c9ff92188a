#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include <freshet/topology/emitter.hpp>

namespace freshet::elasticsearch {

/// What the server is asked for one input, or for several alike. A subclass holds the answer.
struct Question {
  enum class State : std::uint8_t {
    open,
    answered,
    rejected,   ///< Its inputs become dead letters.
    abandoned,  ///< None of its inputs is held any more.
  };

  State state = State::open;
  std::size_t askers = 0;  ///< Held inputs that wait for it.
  std::size_t question_bytes = 0;
  std::size_t answer_bytes = 0;
  std::shared_ptr<const std::string> rejection;
};

/// Holds inputs until their questions are settled, gives them back in order, and counts the memory
/// that they take meanwhile. It does no I/O.
class HeldInputs {
 public:
  struct Input {
    Tuple tuple;
    Receipt receipt;
    std::shared_ptr<Question> question;
    std::size_t bytes = 0;
  };

  void hold(const Tuple& tuple, Receipt receipt, std::shared_ptr<Question> question);
  /// The oldest input, if its question is settled.
  std::optional<Input> take_settled();
  void drop_stale();

  /// Counts more memory as the answer's.
  void grow(Question& question, std::size_t bytes);
  /// Whether all questions that were put before this open one are settled.
  [[nodiscard]] bool is_oldest(const Question& question);

  [[nodiscard]] std::size_t bytes() const { return input_bytes_ + answer_bytes_; }
  [[nodiscard]] std::size_t answer_bytes() const { return answer_bytes_; }

 private:
  void forget(const Input& input);
  void skip_settled();

  std::deque<Input> inputs_;
  std::deque<std::weak_ptr<Question>> put_;  // from the oldest open one on
  std::size_t input_bytes_ = 0;
  std::size_t answer_bytes_ = 0;
};

}  // namespace freshet::elasticsearch
