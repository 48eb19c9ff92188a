#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory_resource>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/multilang/protocol/channel.hpp>
#include <freshet/operators/multilang/protocol/handshake.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/topology/log_settings.hpp>

namespace freshet::storm {

/// The Storm worker that started this process. While this lives, the log goes to that worker's.
class Host {
 public:
  enum class Role : std::uint8_t { bolt, spout };

  /// Takes standard input and output for itself, for good: whatever else prints there then goes to
  /// standard error. Answers the handshake, or throws `ConfigError`.
  Host(Role role, std::size_t max_message_bytes);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  [[nodiscard]] const multilang::Handshake& handshake() const { return handshake_; }
  [[nodiscard]] multilang::Channel& channel() { return channel_; }
  /// This process's place in Storm's topology.
  [[nodiscard]] TaskInfo task(const std::filesystem::path& state_dir) const;
  /// Throws `ConfigError` unless Storm was told of these streams, each with as many fields.
  void check_outputs(const Fields& fields, const Streams& streams) const;

  /// Runs `topology` until it ends or the host goes, then fails each tuple that was not acked.
  Report run(const Topology& topology, RunOptions options);
  /// Drains the run, from any thread.
  void leave() { stop_.request_stop(); }
  /// For Storm's UI.
  void report_error(std::string_view error);

  // A bolt's tuples are numbered from 0 as they are admitted, and acked in that order. These may be
  // called from any thread.

  void admit(JsonView id);
  void ack(std::size_t count);
  /// Blocks while the host is not reading. A tuple whose anchors are all acked comes of a repeat
  /// inside this process, and is dropped.
  void emit(std::string_view stream, Values values, std::span<const Origin> anchors);

 private:
  void settle(std::size_t count, bool acked);
  void forward_log(std::string_view line);

  multilang::Channel channel_;
  multilang::Handshake handshake_;
  std::stop_source stop_;
  log::Format earlier_log_format_ = log::format();

  std::mutex mutex_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::deque<std::pmr::string> unsettled_{&pool_};  // their ids, as JSON
  std::uint64_t settled_ = 0;
  std::vector<JsonView> anchors_;
  std::string values_;
  std::string messages_;
};

}  // namespace freshet::storm
