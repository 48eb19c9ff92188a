#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

/// A change to one document, on its way into a queue. It borrows its text.
struct QueueMessage {
  /// The text of a JSON object. A delete needs none.
  std::string_view document;
  /// The document's id. If it is empty, the message gets one that no other has.
  std::string_view id;
  bool is_delete = false;
  /// Of two changes to a document, that with the higher one wins.
  std::optional<std::int64_t> version;
};

struct SendFailure {
  enum class Kind : std::uint8_t {
    bad_message,  ///< It is not stored, and sending it again cannot help.
    refused,      ///< It is not stored, for a reason that is not its own.
    unconfirmed,  ///< The producer was closed before the broker answered. It may be stored.
  };

  Kind kind;
  std::string reason;
};

/// Success means that the broker has stored the message durably.
using Confirmation = std::expected<void, SendFailure>;

/// The names of the Kafka headers and AMQP application properties that go with a message.
inline constexpr const char* queue_action_name = "freshet_action";
inline constexpr const char* queue_version_name = "freshet_version";

}  // namespace freshet
