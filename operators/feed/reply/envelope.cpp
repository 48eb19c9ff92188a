#include <freshet/operators/feed/reply/envelope.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/feed/reply/item_array.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::feed {
namespace {

using rapidjson::SizeType;
using Type = JsonView::Type;

/// A cursor and a link must fit into a request.
constexpr std::size_t longest_text = std::size_t{32} << 10U;
/// Lets a small limit on items leave the rest of the reply alone.
constexpr std::size_t least_token_limit = std::size_t{1} << 20U;

/// Is both RapidJSON's stream and its handler. On reaching the items it reads them from under the
/// parser, which so sees an empty array: that would copy every string, convert every number, and
/// give up the whole reply for one bad item.
class EnvelopeReader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EnvelopeReader> {
 public:
  EnvelopeReader(Body& body, const FeedLayout& layout, ItemReader& items,
                 std::size_t max_item_bytes, std::string_view stale_cursor)
      : body_{body},
        layout_{layout},
        items_{items},
        max_item_bytes_{max_item_bytes},
        stale_cursor_{stale_cursor} {}

  Envelope read() {
    constexpr unsigned flags =
        rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNumbersAsStringsFlag;
    const rapidjson::ParseResult result = rapidjson::Reader{}.Parse<flags>(*this, *this);
    // The parser takes a zero byte for the end.
    const bool ended = Peek() == '\0' && body_.unread().empty();
    if (result && ended) return std::move(envelope_);
    if (ended && last_token_ == 0) fail("the reply is empty, or is not JSON");
    if (ended) fail("the reply is cut off: its JSON has no end");
    fail("the reply is not JSON at byte {}: {}", body_.offset() + 1,
         result ? "It holds a zero byte." : rapidjson::GetParseError_En(result.Code()));
  }

  // The stream.

  char Peek() {
    if (body_.unread().empty()) {
      const std::size_t limit = std::max(max_item_bytes_, least_token_limit);
      if (body_.offset() - last_token_ > limit) {
        fail("a value beside the items has more than {} bytes: raise max_item_size", limit);
      }
      if (!body_.refill()) return '\0';
    }
    return body_.unread().front();
  }
  char Take() {
    const char letter = Peek();
    if (!body_.unread().empty()) body_.consume(1);
    return letter;
  }
  [[nodiscard]] std::size_t Tell() const { return body_.offset(); }
  // Named, but never called, by a parser that does not write into its input.
  static char* PutBegin() { std::unreachable(); }
  static void Put(char /*letter*/) { std::unreachable(); }
  static std::size_t PutEnd(char* /*begin*/) { std::unreachable(); }

  // The handler.

  bool Null() { return value(Type::null); }
  bool Bool(bool truth) { return value(truth ? Type::boolean : Type::null); }
  bool RawNumber(const char* text, SizeType size, bool /*copy*/) {
    return value(Type::number, {text, size});
  }
  bool String(const char* text, SizeType size, bool /*copy*/) {
    return value(Type::string, {text, size});
  }
  bool Key(const char* text, SizeType size, bool /*copy*/) {
    last_token_ = body_.offset();
    path_.resize(levels_.back());
    if (levels_.size() > 1) path_ += '.';
    path_ += std::string_view{text, size}.substr(0, longest_name);
    return true;
  }
  bool StartObject() { return enter(Type::object); }
  bool EndObject(SizeType /*members*/) { return leave(); }
  bool StartArray() {
    const bool holds_items = is_at_items();
    if (holds_items && !stale_cursor_.empty() && envelope_.cursor == stale_cursor_)
      throw Unchanged{};
    enter(Type::array);
    ++open_arrays_;
    envelope_.has_items = envelope_.has_items || holds_items;
    if (holds_items) read_item_array(body_, items_, max_item_bytes_);
    last_token_ = body_.offset();
    return true;
  }
  bool EndArray(SizeType /*elements*/) {
    --open_arrays_;
    return leave();
  }

 private:
  static constexpr std::size_t longest_name = 4096;

  [[nodiscard]] bool is_at(std::string_view field) const {
    return open_arrays_ == 0 && !field.empty() && path_ == field;
  }
  [[nodiscard]] bool is_at_items() const {
    return layout_.items.empty() ? levels_.empty() : is_at(layout_.items);
  }

  bool value(Type type, std::string_view text = {}) {
    last_token_ = body_.offset();
    if (levels_.empty()) check_root(type);
    if (type == Type::null) return true;
    if (is_at_items() && type != Type::array) {
      fail("the reply's {:?} is {}, but items must name an array", path_, describe(type));
    }
    if (layout_.cursor_from != CursorFrom::highest_item && is_at(layout_.cursor)) {
      keep(envelope_.cursor, type == Type::string || type == Type::number, type, text);
    }
    if (is_at(layout_.next)) keep(envelope_.next, type == Type::string, type, text);
    return true;
  }

  void check_root(Type type) const {
    if (layout_.items.empty() && type != Type::array) {
      fail("the reply is {}, not an array: name its array with items", describe(type));
    }
    if (!layout_.items.empty() && type != Type::object) {
      fail("the reply is {}, not an object with {:?}", describe(type), layout_.items);
    }
  }

  void keep(std::string& kept, bool type_fits, Type type, std::string_view text) const {
    if (!type_fits) fail("the reply's {:?} is {}, not a string", path_, describe(type));
    if (text.size() > longest_text || !is_utf8(text)) {
      fail("the reply's {:?} is not UTF-8 text of at most {} bytes", path_, longest_text);
    }
    if (kept.empty()) kept = text;
  }

  bool enter(Type type) {
    value(type);
    if (levels_.size() == max_json_depth) {
      fail("the reply is nested more than {} levels deep", max_json_depth);
    }
    levels_.push_back(path_.size());
    return true;
  }

  bool leave() {
    last_token_ = body_.offset();
    levels_.pop_back();
    return true;
  }

  Body& body_;
  const FeedLayout& layout_;
  ItemReader& items_;
  std::size_t max_item_bytes_;
  std::string_view stale_cursor_;
  Envelope envelope_;
  std::string path_;                 // the names down to here, with dots between
  std::vector<std::size_t> levels_;  // how much of the path names each open container
  std::size_t open_arrays_ = 0;
  std::uint64_t last_token_ = 0;
};

}  // namespace

Envelope read_reply(Body& body, const FeedLayout& layout, ItemReader& items,
                    std::size_t max_item_bytes, std::string_view stale_cursor) {
  return EnvelopeReader{body, layout, items, max_item_bytes, stale_cursor}.read();
}

}  // namespace freshet::feed
