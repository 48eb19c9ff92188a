#pragma once

namespace freshet::runtime {

/// Counts SIGTERM and SIGINT while it lives, in place of their earlier handlers.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  [[nodiscard]] unsigned count() const;

 private:
  unsigned count_at_start_;
};

}  // namespace freshet::runtime
