#include <freshet/operators/feed/reply/item_array.hpp>

#include <string>

#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/feed/reply/value_scan.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::feed {
namespace {

void need_more(Body& body) {
  if (!body.refill()) fail("the reply is cut off: its JSON ends among the items");
}

char next_token(Body& body) {
  while (true) {
    if (body.unread().empty()) need_more(body);
    if (!json_text::is_space(body.unread().front())) return body.unread().front();
    body.consume(1);
  }
}

/// Keeps only the item's start. Without a `size`, `scan` has seen all that is unread.
void pass_oversized(Body& body, ItemReader& items, ValueScan& scan, std::optional<std::size_t> size,
                    std::size_t limit) {
  const std::string start{
      body.unread().substr(0, std::min(size.value_or(limit), DeadLetter::truncated_size))};
  const std::uint64_t begin = body.offset();
  for (; !size; size = scan.scan(body.unread())) {
    body.consume(body.unread().size());
    need_more(body);
  }
  body.consume(*size);
  items.refuse(start,
               std::format("the item has {} bytes, more than the {} of max_item_size",
                           body.offset() - begin, limit),
               body.block());
}

void read_item(Body& body, ItemReader& items, std::size_t limit) {
  ValueScan scan;
  std::optional<std::size_t> size = scan.scan(body.unread());
  while (!size && body.unread().size() <= limit) {
    const std::size_t scanned = body.unread().size();
    need_more(body);
    if (const auto rest = scan.scan(body.unread().substr(scanned))) size = scanned + *rest;
  }
  if (!size || *size > limit) return pass_oversized(body, items, scan, size, limit);

  const std::string_view text = body.unread().substr(0, *size);
  // Stray words show that the brackets have misled, and that the reply cannot be trusted.
  if (!text.starts_with('{') && !text.starts_with('[') && !Json::try_parse(text)) {
    fail("the reply is not JSON: expected an item at byte {}", body.offset() + 1);
  }
  items.read(text, body.block());
  body.consume(*size);
}

}  // namespace

void read_item_array(Body& body, ItemReader& items, std::size_t max_item_bytes) {
  while (next_token(body) != ']') {
    read_item(body, items, max_item_bytes);
    const char after = next_token(body);
    if (after == ']') return;
    if (after != ',') {
      fail("the reply is not JSON: expected a comma or ] at byte {}", body.offset() + 1);
    }
    body.consume(1);
  }
}

}  // namespace freshet::feed
