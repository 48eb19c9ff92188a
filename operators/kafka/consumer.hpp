#pragma once

#include <span>
#include <string>
#include <vector>

#include <freshet/operators/kafka/client.hpp>

namespace freshet::kafka {

/// Messages that were fetched together.
struct Fetched {
  std::vector<Message> messages;
  /// The partitions that had no more after these, with where they ended.
  Offsets ends;

  [[nodiscard]] bool empty() const { return messages.empty() && ends.empty(); }
};

/// Calls `visit(partition, run)` for each run of neighbouring messages from one partition.
void for_each_run(std::span<const Message> messages, auto visit) {
  while (!messages.empty()) {
    const rd_kafka_message_t& first = *messages.front();
    std::size_t size = 1;
    while (size < messages.size() && messages[size]->partition == first.partition &&
           messages[size]->rkt == first.rkt) {
      ++size;
    }
    visit(Partition::of(first), messages.first(size));
    messages = messages.subspan(size);
  }
}

/// A client whose messages wait apart from its events. So it can keep polling, and stay in its
/// group, while it takes no messages; fetching pauses by itself once enough of them wait.
class Consumer : public Client {
 public:
  /// `if_out_of_range` is a value of auto.offset.reset.
  Consumer(const KafkaConfig& config, const std::string& group, const std::string& if_out_of_range);

  /// Reads these partitions from now on, and drops what was fetched before.
  void assign(const Offsets& starts);
  void unassign();
  /// Some of the messages that are at hand. They must not outlive this object.
  Fetched take();
  /// Where the partition ended when it was last fetched from. Negative if it has not been.
  [[nodiscard]] std::int64_t known_end(const Partition& partition) const;

 private:
  void wake_fetchers();

  Queue messages_;
  Offsets assigned_;
  std::string user_;
  std::string password_;
  std::size_t taken_bytes_ = 0;  // since the fetchers were last woken
};

}  // namespace freshet::kafka
