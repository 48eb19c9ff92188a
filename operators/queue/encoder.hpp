#pragma once

#include <string>

#include <freshet/operators/queue/decoder.hpp>
#include <freshet/operators/queue/message.hpp>
#include <freshet/operators/queue/queue_bolt.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::queue {

/// Makes messages of tuples. For one thread at a time.
class Encoder {
 public:
  explicit Encoder(const QueueBoltOptions& options);

  /// The message lasts until the next call. Its id is empty if the record has none. Throws
  /// `BadRecord`.
  QueueMessage encode(const Tuple& tuple);

 private:
  bool picks_id_;
  RecordReader records_;
  Decoder fields_;
  std::string id_;
  std::string version_;
};

}  // namespace freshet::queue
