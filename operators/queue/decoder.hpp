#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include <freshet/operators/queue/reading_options.hpp>
#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::queue {

/// What a broker delivered. Empty text stands for what is not there.
struct Received {
  std::string_view body;
  std::string_view id;  ///< Used if the body has none.
  bool is_delete = false;
  std::string_view version;  ///< Likewise.
};

/// Makes records of messages. For one thread at a time.
class Decoder {
 public:
  explicit Decoder(QueueReadingOptions options) : options_{std::move(options)} {}

  /// The record, which lasts until the next call, or why the message is a dead letter. Its id is
  /// null if the message has none.
  std::expected<Record, std::string> decode(const Received& message);

 private:
  Record record_of(const Received& message);
  Value id_in(JsonView member);
  [[nodiscard]] Value version_of(const Received& message, Value source) const;

  QueueReadingOptions options_;
  JsonChecker checker_;
  std::string unescaped_id_;
};

}  // namespace freshet::queue
