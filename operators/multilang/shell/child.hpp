#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <freshet/operators/multilang/protocol/channel.hpp>
#include <freshet/operators/multilang/shell/process.hpp>
#include <freshet/operators/multilang/shell/surroundings.hpp>
#include <freshet/topology/backoff.hpp>

namespace freshet::multilang {

/// Keeps one task's child alive: starts and greets it, logs what it says, and replaces it with
/// back-off when it fails. It is used on the task's thread. A first child that fails before it has
/// answered the handshake ends the run.
class Child {
 public:
  struct Hooks {
    /// `receive` may have more.
    std::function<void()> on_input;
    /// A new child has answered the handshake.
    std::function<void()> on_ready;
    /// The child is gone, with all that it knew.
    std::function<void(const std::string& reason)> on_lost;
    /// Called once in each period: whether the child has something to answer.
    std::function<bool()> on_pulse;
  };

  /// Time is counted in pulses, so a while in which the task was blocked is not held against it.
  static constexpr int pulses_per_timeout = 30;

  Child(TaskContext& context, const ShellOptions& options, Handshake handshake, Hooks hooks);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] bool ready() const { return ready_; }
  /// The next emit, ack, fail or sync. It is valid until the next call of any method. With a
  /// deadline, it waits for one.
  std::optional<Message> receive(Clock::time_point deadline = {});
  /// For a ready child.
  void send(std::string_view messages);
  /// Kills the child, which `fault` describes: "sent ...".
  void restart(std::string_view fault);
  /// The child has done real work, so its next failure starts the back-off anew.
  void note_progress() { backoff_.reset(); }

  /// Has `callback` called on the task's thread, unless this object is gone by then.
  void after(Clock::duration delay, Callback callback);

  /// Why there is no child that is ready.
  [[nodiscard]] const std::string& absence() const { return absence_; }
  /// What it last reported as an error, if anything, which is then forgotten.
  std::string take_error() { return std::exchange(last_error_, {}); }

 private:
  void start();
  void pulse();
  /// False if the message is for the task.
  bool absorb(const Message& message);
  void record_metric(const Message& message);
  void restart_after_exit();
  void replace(std::string_view fault);

  TaskContext& context_;
  const ShellOptions& options_;
  std::filesystem::path program_;
  std::string name_;  // for the log
  Handshake handshake_;
  Hooks hooks_;
  Counter& restarts_;
  Backoff backoff_{std::chrono::milliseconds{50}, std::chrono::seconds{5}};
  std::map<std::string, Counter*, std::less<>> metrics_;
  // A spout that runs inside another may be closed long before its task ends.
  std::shared_ptr<Child*> self_ = std::make_shared<Child*>(this);
  TimerId pulse_timer_ = TimerId::none;

  bool ready_ = false;
  bool was_ever_ready_ = false;
  int silent_pulses_ = 0;
  std::string absence_ = "its child is starting";
  std::string last_error_;
  std::string last_words_;  // on standard error; the channel's thread has it while that runs
  std::optional<Process> process_;
  std::optional<Channel> channel_;
};

}  // namespace freshet::multilang
