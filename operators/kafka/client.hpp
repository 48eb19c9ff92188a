#pragma once

#include <chrono>
#include <expected>
#include <string>
#include <vector>

#include <freshet/operators/kafka/settings.hpp>

namespace freshet::kafka {

/// A librdkafka instance, and what it knows of the cluster's health. For one thread at a time,
/// though `handle()` is for any.
class Client {
 public:
  Client(const KafkaConfig& config, Role role, const Properties& own = {});

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] rd_kafka_queue_t* events() const { return events_.get(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The first contact. Throws `FatalError` with the cause if it fails or a topic is missing.
  std::vector<Partition> await_partitions(const std::vector<std::string>& topics);
  /// The topic's partitions, or why the cluster did not tell them within `limit`.
  std::expected<std::vector<Partition>, rd_kafka_resp_err_t> partitions_of(
      const std::string& topic, std::chrono::milliseconds limit);

  /// The next event that is not an error or statistics, if one comes within `limit`.
  Event next_event(std::chrono::milliseconds limit = {});
  /// Throws `FatalError` for an error that waiting cannot cure, and otherwise remembers it.
  void note_error(rd_kafka_resp_err_t error, std::string_view detail);
  /// From now on, a refusal is taken for an outage instead of a mistake.
  void note_success() { has_worked_ = true; }

  /// Why messages cannot flow just now, or empty text.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Destroy {
    void operator()(rd_kafka_t* handle) const {
      rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    }
  };

  std::vector<Partition> await_topic(const std::string& topic);
  void judge_health(std::string_view statistics);

  std::string name_;
  std::chrono::milliseconds connect_timeout_;
  std::unique_ptr<rd_kafka_t, Destroy> handle_;
  Queue events_;

  bool has_worked_ = false;
  bool all_brokers_down_ = false;
  std::string last_error_;
  std::chrono::steady_clock::time_point quiet_until_;
  std::string trouble_;
};

}  // namespace freshet::kafka
