// A reply gives the same items, cursor and link however it arrives, and its documents are objects.

#include <array>

#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/feed/reply/envelope.hpp>

#include "fuzzer.hpp"
#include "pieces.hpp"

namespace freshet::fuzz {
namespace {

using namespace feed;

/// Nothing if the round fails.
std::optional<std::vector<std::string>> read(std::vector<std::string> pieces,
                                             const FeedLayout& layout) {
  constexpr std::size_t max_item_bytes = 200;
  std::vector<std::string> found;
  std::vector<std::unique_ptr<file::Block>> blocks;
  try {
    ItemReader items{layout};
    Body body{file::Window{source_of(std::move(pieces))},
              [&](auto block) { blocks.push_back(std::move(block)); }};
    const Envelope envelope = read_reply(body, layout, items, max_item_bytes);
    body.flush();
    found = {envelope.cursor, envelope.next, items.highest_cursor()};
  } catch (const Failure&) {
    return std::nullopt;
  }
  for (const auto& block : blocks) {
    for (const file::Record& record : block->records) {
      require(record.kind != file::Record::Kind::document ||
                  (record.text.starts_with('{') && is_trustworthy(record.text)),
              "a document is an object");
      found.emplace_back(record.text);
      found.emplace_back(record.note);
    }
  }
  return found;
}

}  // namespace

void test(std::string_view input) {
  static const auto layouts = std::to_array<FeedLayout>({
      {},
      {.items = "items", .document = "doc", .cursor = "cursor", .next = "links.next"},
      {.items = "a.items", .cursor = "at", .cursor_from = CursorFrom::highest_item},
  });
  const FeedLayout& layout = layouts.at(choose(input, layouts.size()));
  require(read({std::string{input}}, layout) == read(cut(input), layout), "pieces give the same");
}

}  // namespace freshet::fuzz
