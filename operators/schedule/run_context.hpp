#pragma once

#include <memory>
#include <set>

#include <freshet/topology/forwarding_context.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet::schedule {

/// The context of one run's spout. Its timers and posted callbacks end with it.
class RunContext final : public ForwardingContext<SpoutContext> {
 public:
  explicit RunContext(SpoutContext& task) : ForwardingContext{task}, task_{task} {}
  ~RunContext() override;

  TimerId after(Clock::duration delay, Callback callback) override;
  TimerId every(Clock::duration period, Callback callback) override;
  void cancel(TimerId timer) override;
  [[nodiscard]] Poster poster() override;

  [[nodiscard]] Checkpoint& checkpoint() override;
  void withhold_from(std::uint64_t sequence) override;
  [[nodiscard]] std::size_t buffer_bytes() const override { return task_.buffer_bytes(); }

  [[nodiscard]] bool used_checkpoint() const { return used_checkpoint_; }

 private:
  SpoutContext& task_;
  std::shared_ptr<const bool> alive_ = std::make_shared<bool>();
  std::set<TimerId> repeating_;
  bool used_checkpoint_ = false;
};

}  // namespace freshet::schedule
