#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace freshet::testing {

struct KafkaRecord {
  std::optional<std::string> key;
  std::optional<std::string> value;  ///< None for a tombstone.
  std::int32_t partition = -1;       ///< By default, the key decides.

  friend bool operator==(const KafkaRecord&, const KafkaRecord&) = default;
};

/// Writes to and looks into a Kafka cluster with plain librdkafka. Everything throws if it fails.
class KafkaProbe {
 public:
  explicit KafkaProbe(std::string brokers);
  KafkaProbe(const KafkaProbe&) = delete;
  KafkaProbe& operator=(const KafkaProbe&) = delete;
  virtual ~KafkaProbe();

  [[nodiscard]] const std::string& brokers() const { return brokers_; }  ///< "127.0.0.1:PORT"

  virtual void create_topic(const std::string& topic, int partitions);
  /// Returns once all are stored.
  void produce(const std::string& topic, const std::vector<KafkaRecord>& records);
  /// All that a partition holds.
  [[nodiscard]] std::vector<KafkaRecord> read(const std::string& topic, int partition = 0) const;
  /// The sum of the group's offsets over the topic's first `partitions`.
  [[nodiscard]] std::int64_t committed(const std::string& group, const std::string& topic,
                                       int partitions = 1) const;

 private:
  struct Producer;

  std::string brokers_;
  std::unique_ptr<Producer> producer_;
};

namespace detail {
struct MockCluster {
  struct Handles;
  MockCluster();
  ~MockCluster();
  std::unique_ptr<Handles> handles;
};
}  // namespace detail

/// librdkafka's mock cluster, with one broker on loopback, which other processes can use too.
///
/// It keeps the last 5 MB of a partition. A group's first member gets its partitions after 3 s, and
/// any later rebalance takes a second less than session.timeout.ms, so tests set that to 3000.
class MockKafka : private detail::MockCluster, public KafkaProbe {
 public:
  /// The requests that can be made to fail, by their numbers in Kafka's protocol.
  enum class Request : std::int16_t {
    produce = 0,
    offset_commit = 8,
    join_group = 11,
    heartbeat = 12
  };

  MockKafka();

  void create_topic(const std::string& topic, int partitions) override;
  /// Otherwise the mock would create a topic that a client asks about.
  void hide_topic(const std::string& topic);

  /// Closes the port and every connection. The messages and offsets stay.
  void stop();
  void start();
  /// Answers the next `count` such requests with `error`, a code of Kafka's protocol.
  void fail(Request request, int error, int count = 1);
  void stop_failing(Request request);
};

}  // namespace freshet::testing
