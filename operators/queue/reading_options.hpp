#pragma once

#include <string>

namespace freshet {

/// How a queue's messages become records.
struct QueueReadingOptions {
  /// The document's member, by name or dotted path, that holds its id.
  std::string id_field;
  /// The member that holds its external version, which makes the order of messages irrelevant.
  std::string version_field;
  /// Order is irrelevant anyway: each id comes once, or versions come from elsewhere.
  bool unordered = false;
  /// If false, a message without an id is passed on too.
  bool needs_ids = true;
  /// Without `needs_ids`: messages are documents all the same, and a bolt gives them their ids.
  bool ids_come_later = false;
  /// Finishes once it has caught up, instead of waiting for more.
  bool once = false;

  [[nodiscard]] bool reads_documents() const { return needs_ids || ids_come_later; }
  /// Whether a message that is applied late could put an older document over a newer one.
  [[nodiscard]] bool rests_on_order() const {
    return reads_documents() && !unordered && version_field.empty();
  }
};

}  // namespace freshet
