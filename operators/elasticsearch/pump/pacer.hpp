#pragma once

#include <cstddef>

#include <freshet/operators/elasticsearch/pump/pump_options.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// Finds how large and how many requests the server copes with. Both rise while it answers
/// promptly and halve when it does not, unless the options fix them.
class Pacer {
 public:
  explicit Pacer(const PumpOptions& options);

  [[nodiscard]] std::size_t items() const { return items_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t concurrency() const { return concurrency_; }

  void answered(std::size_t items, Clock::duration latency);
  void overloaded();
  /// A body of that size was not too large.
  void accepted(std::size_t bytes);
  /// A body of that size, with several items, was refused.
  void too_large(std::size_t bytes);

 private:
  void halve_items();

  PumpOptions options_;
  std::size_t items_;
  std::size_t bytes_;
  std::size_t concurrency_;
  std::size_t streak_ = 0;  // answers since the last setback

  std::size_t largest_accepted_ = 0;
  std::size_t last_refused_ = 0;
  std::size_t strays_ = 0;  // refusals of accepted sizes, since one was last proved wrong
};

}  // namespace freshet::elasticsearch
