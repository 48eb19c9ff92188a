#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/runtime/status/job.hpp>

namespace freshet::runtime {

/// Whether data flows, where it is stuck, and why.
struct Diagnosis {
  enum class State : std::uint8_t {
    starting,
    flowing,
    idle,
    stalled,
    stopping,
    finished,
    stopped,
    failed
  };

  State state = State::starting;
  /// The component that sets the pace, or that stalls the job.
  std::optional<std::size_t> bottleneck;
  /// Of the state and the bottleneck, for people.
  std::string reason;

  /// Making progress, or having nothing to do.
  [[nodiscard]] bool ready() const { return state == State::flowing || state == State::idle; }
  [[nodiscard]] std::string_view state_name() const;
};

Diagnosis diagnose(const Job& job);

}  // namespace freshet::runtime
