#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/http/auth.hpp>
#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/url.hpp>

namespace freshet {

/// Where a round's cursor is found.
enum class CursorFrom : std::uint8_t {
  last_page,     ///< In the last reply that has one.
  first_page,    ///< In the first, for a feed whose cursor is the time of each request.
  highest_item,  ///< In the items or their documents. The highest counts, wherever it stands.
};

/// Reads the name of an enumerator. Throws `ConfigError`.
CursorFrom parse_cursor_from(std::string_view name);

/// What a feed's replies look like. Each field is a name or a dotted path.
struct FeedLayout {
  /// The array of items. Empty if the reply itself is that array.
  std::string items;
  /// An item's document. Empty if the item itself is the document.
  std::string document;
  /// In the item, or else in its document.
  std::string id_field = "id";
  /// In the item. Empty means "action" if there is a `document`, and otherwise none.
  std::string action_field;
  /// The values of the action field. An item without one is indexed.
  std::vector<std::string> index_actions{"index"};
  std::vector<std::string> delete_actions{"delete"};
  /// The next value of the `since_parameter`.
  std::string cursor;
  CursorFrom cursor_from = CursorFrom::last_page;
  /// The link to the next page. Empty means that of the Link header, if there is one.
  std::string next;
  /// Of a feed that is neither UTF-8 nor has a byte-order mark.
  std::string encoding;
};

/// For how long a `FeedSpout` polls.
enum class Poll : std::uint8_t {
  forever,          ///< A round that fails is tried again.
  until_caught_up,  ///< With no pause, until a round brings nothing new. A failure ends the run.
  one_round,        ///< A failure ends the run.
};

struct FeedOptions {
  std::string url;
  /// Takes the cursor, and is left out of the first request. Without it, each round reads it all.
  std::string since_parameter;
  FeedLayout layout;

  Poll poll = Poll::forever;
  /// From the end of one round to the start of the next.
  std::chrono::milliseconds every = std::chrono::seconds{30};

  /// These, the headers and a client certificate go to the origin of `url` alone.
  HttpAuth auth;
  /// `gzip` is always on, and `max_reply_bytes` does not apply.
  HttpOptions http;
  /// If not empty, redirects and links may lead only to these, and to the origin of `url`.
  std::vector<HttpOrigin> origins;

  /// For the head of a reply, and for each silence in its body.
  std::chrono::milliseconds timeout = std::chrono::minutes{1};
  /// The longest wait that a Retry-After header is granted.
  std::chrono::milliseconds max_retry_after = std::chrono::minutes{10};
  /// A larger item is a dead letter.
  std::size_t max_item_bytes = std::size_t{16} << 20U;
  /// A round with more pages fails.
  std::size_t max_pages = 100'000;

  /// Throws `ConfigError` for options that cannot work.
  void validate() const;
};

}  // namespace freshet
