#pragma once

#include <cstddef>

#include <freshet/runtime/mailbox.hpp>
#include <freshet/runtime/plan.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet::runtime {

/// Checks a frame from another worker once, so that tasks can read it as they read their own.
class FrameCheck {
 public:
  FrameCheck(const Plan& plan, std::size_t worker) : plan_{plan}, worker_{worker} {}

  /// Throws `BrokenLink`.
  void operator()(const Frame& frame, std::size_t peer);

 private:
  [[nodiscard]] bool is_channel(TaskId from, TaskId to) const;
  [[nodiscard]] bool is_source(TaskId task) const;
  void check_data(const Frame& frame);
  void check_records(const std::byte* records, std::size_t size, std::size_t fields);

  const Plan& plan_;
  std::size_t worker_;
  JsonChecker json_;
};

}  // namespace freshet::runtime
