#include <freshet/operators/feed/round.hpp>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <freshet/operators/feed/cursor.hpp>
#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/feed/reply/envelope.hpp>
#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/operators/http/link.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/value.hpp>

namespace freshet::feed {
namespace {

/// Some feeds have empty pages between full ones, so one of them does not end a round.
constexpr std::size_t max_empty_pages = 1000;

class RoundReader {
 public:
  RoundReader(const FeedOptions& options, const Since& since, const RoundListener& listener,
              const std::stop_token& stop)
      : options_{options},
        since_{since},
        listener_{listener},
        fetcher_{options, listener.on_waiting, stop},
        items_{options.layout} {}

  Round read() {
    const std::string& since = since_.cursor;
    std::optional<Url> url = fetcher_.home();
    if (!since.empty()) url = http::with_parameter(*url, options_.since_parameter, since);
    visit(*url);
    while (url) url = read_page(*url);
    return {.cursor = next_cursor(since),
            .pages = pages_,
            .items = items_.count(),
            .digest = items_.digest()};
  }

  [[nodiscard]] std::size_t pages() const { return pages_; }

 private:
  /// False if this round has been there.
  bool visit(const Url& url) {
    return visited_.insert(Value{url.origin.display() + http::target_of(url)}.hash()).second;
  }

  /// Returns the next one.
  std::optional<Url> read_page(const Url& url) {
    if (++pages_ > options_.max_pages) {
      fail("its links go on past the {} of max_pages", options_.max_pages);
    }
    const Fetcher::Page page = fetcher_.open(url);
    visit(page.url);
    const std::uint64_t items_before = items_.count();
    std::string link;
    if (page.head.status != 204) {
      Envelope envelope = read_body();
      // It may be an error that was sent as a success, which must not pass for the last page.
      if (pages_ > 1 && !envelope.has_items && envelope.cursor.empty() && envelope.next.empty()) {
        fail("the reply has neither items, a cursor nor a link");
      }
      link = std::move(envelope.next);
      const bool replaces = cursor_.empty() || options_.layout.cursor_from == CursorFrom::last_page;
      if (replaces && !envelope.cursor.empty()) cursor_ = std::move(envelope.cursor);
      had_content_ = true;
    }
    if (options_.layout.next.empty()) link = http::next_link(page.head);
    if (link.empty()) return std::nullopt;
    Url next = fetcher_.follow(page.url, link);
    if (!visit(next)) return std::nullopt;

    empty_pages_ = items_.count() == items_before ? empty_pages_ + 1 : 0;
    if (empty_pages_ == max_empty_pages) {
      fail("its links go on after {} pages without items", max_empty_pages);
    }
    return next;
  }

  Envelope read_body() {
    try {
      Body body{fetcher_.text(), listener_.deliver};
      const std::string stale = since_.drop_repeat && pages_ == 1 ? since_.cursor : "";
      Envelope envelope = read_reply(body, options_.layout, items_, options_.max_item_bytes, stale);
      body.flush();
      return envelope;
    } catch (const FatalError& error) {
      // From inflating or decoding. What follows the cause is advice for files.
      const std::string_view message = error.what();
      fail("the reply cannot be read: {}", message.substr(0, message.find(": ")));
    }
  }

  [[nodiscard]] std::string next_cursor(const std::string& since) const {
    const FeedLayout& layout = options_.layout;
    if (layout.cursor.empty() || !had_content_) return since;
    if (layout.cursor_from != CursorFrom::highest_item) {
      if (cursor_.empty()) fail("the reply has no {:?}, which cursor names", layout.cursor);
      return cursor_;
    }
    const std::string& highest = items_.highest_cursor();
    if (highest.empty() && items_.count() > 0) {
      fail("no item has {:?}, which cursor names", layout.cursor);
    }
    return !highest.empty() && (since.empty() || is_higher_cursor(highest, since)) ? highest
                                                                                   : since;
  }

  const FeedOptions& options_;
  const Since& since_;
  const RoundListener& listener_;
  Fetcher fetcher_;
  ItemReader items_;
  std::unordered_set<std::uint64_t> visited_;
  std::size_t pages_ = 0;
  std::size_t empty_pages_ = 0;  // in a row
  bool had_content_ = false;
  std::string cursor_;
};

}  // namespace

Round read_round(const FeedOptions& options, const Since& since, const RoundListener& listener,
                 const std::stop_token& stop) {
  RoundReader reader{options, since, listener, stop};
  try {
    return reader.read();
  } catch (const Unchanged&) {
    return {.cursor = since.cursor};
  } catch (const Failure& failure) {
    if (reader.pages() > 1) {
      fail("{}, page {}: {}", name_of(options), reader.pages(), failure.what());
    }
    const std::string message = std::format("{}: {}", name_of(options), failure.what());
    if (dynamic_cast<const Refusal*>(&failure) != nullptr) throw Refusal{message};
    throw Failure{message};
  }
}

void probe(const FeedOptions& options) {
  FeedOptions impatient = options;
  impatient.max_retry_after = {};
  const auto judge = [&](std::unique_ptr<file::Block> block) {
    const auto is_usable = [](const file::Record& record) {
      return record.kind == file::Record::Kind::document || record.kind == deletion;
    };
    if (std::ranges::any_of(block->records, is_usable)) throw file::Interrupted{};
    fail("its first items would be dead letters: {}", block->records.front().note);
  };
  try {
    read_round(impatient, {}, {.deliver = judge, .on_waiting = [](const std::string&) {}}, {});
  } catch (const file::Interrupted&) {
    return;
  } catch (const Failure& failure) {
    throw FatalError{failure.what()};
  }
}

std::string name_of(const FeedOptions& options) {
  return "the feed at " + Url::parse(options.url).origin.display();
}

}  // namespace freshet::feed
