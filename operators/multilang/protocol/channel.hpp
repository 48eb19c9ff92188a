#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <expected>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include <freshet/operators/multilang/protocol/descriptor.hpp>
#include <freshet/operators/multilang/protocol/splitter.hpp>
#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::multilang {

/// Makes calls on `descriptor` fail instead of blocking, if it is a pipe or a socket.
void never_block(int descriptor);

/// One end of a multilang conversation. A thread of its own reads and writes the pipes, so neither
/// direction ever waits for the other. It reads only a little ahead of `receive`.
class Channel {
 public:
  struct Options {
    Descriptor input;
    Descriptor output;
    std::size_t max_message_bytes;
    /// A pause after each small read, in which a peer that writes message by message can fill the
    /// pipe without waking anybody.
    Clock::duration gather{};
    /// The peer's standard error. `on_error_line` is called on the channel's thread.
    Descriptor errors;
    std::function<void(std::string_view)> on_error_line;
  };

  /// Valid until the next `receive`.
  struct Received {
    std::string_view text;
    /// The error says what is wrong with the text.
    std::expected<JsonView, std::string> json;
    bool oversized = false;
  };

  explicit Channel(Options options);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  /// Drops what is unsent.
  ~Channel();

  // For one thread at a time.

  /// Nothing if no whole message is at hand.
  std::optional<Received> receive();
  /// As `receive`, but waits for a message until the input ends or the deadline passes.
  std::optional<Received> receive_by(Clock::time_point deadline);
  /// Whether `receive` has come to the end of the input.
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] const Splitter& splitter() const { return splitter_; }

  // For any thread.

  /// `wake` is called, on any thread, when there is news after `receive` gave nothing.
  void on_input(std::function<void()> wake);
  /// Queues whole messages without blocking. They are dropped if the peer has stopped listening.
  void send(std::string_view messages);
  /// Sends `message` whenever nothing else was sent for half a second.
  void keep_alive_with(std::string message);
  /// The bytes that the pipe has yet to take.
  [[nodiscard]] std::size_t backlog() const;
  void await_backlog(std::size_t bytes, Clock::time_point deadline = Clock::time_point::max());
  /// Is set once the peer has closed its input.
  [[nodiscard]] std::stop_token deaf() const { return deaf_.get_token(); }

 private:
  void run(const std::stop_token& stop);
  void ring() const;
  void read_input();
  void write_output();
  /// False if there was nothing to read.
  bool read_errors();
  void give_up_output();

  Options options_;
  Descriptor bell_;
  std::stop_source deaf_;

  // The receiver's.
  Splitter splitter_;
  JsonChecker checker_;
  std::string taken_;
  bool ended_ = false;

  // Shared.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::string incoming_;
  bool input_closed_ = false;
  std::function<void()> wake_;
  std::string outgoing_;
  std::size_t backlog_ = 0;
  std::string keep_alive_;

  // The thread's.
  std::string scratch_;
  std::string writing_;
  std::size_t written_ = 0;
  Clock::time_point last_write_ = Clock::now();
  std::string error_line_;

  std::jthread thread_;
};

}  // namespace freshet::multilang
