// The same messages however the bytes arrive, and a tuple that is sent on arrives unchanged.

#include <algorithm>

#include <freshet/operators/multilang/protocol/messages.hpp>
#include <freshet/operators/multilang/protocol/splitter.hpp>
#include <freshet/operators/multilang/protocol/values.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {
namespace {

using namespace multilang;

/// Nothing for one that is oversized.
using Messages = std::vector<std::optional<std::string>>;

Messages split(const std::vector<std::string>& pieces, std::size_t limit) {
  Splitter splitter{limit};
  Messages messages;
  for (const std::string& bytes : pieces) {
    splitter.add(bytes);
    while (const auto piece = splitter.next()) {
      messages.push_back(piece->oversized ? std::nullopt : std::optional{std::string{piece->text}});
    }
  }
  return messages;
}

void send_on(JsonView tuple) {
  ValueReader reader;
  const Values values = reader.read(tuple);
  std::string array;
  append_values(array, values, Nested::as_json);
  std::string sent;
  append_emit(sent, "stream", array, {});

  const Messages arrived = split({sent}, sent.size());
  require(arrived.size() == 1, "an emit is one message");
  const Json json = Json::parse(arrived.front().value());
  require(std::ranges::equal(ValueReader{}.read(Message::read(json).tuple), values),
          "its values survive");
}

void understand(const std::string& text) {
  const auto json = Json::try_parse(text);
  if (!json) {
    const auto id = salvage_id(text);
    return require(!id || is_trustworthy(id->text()), "a salvaged id is JSON");
  }
  const Message message = Message::read(*json);
  require(message.log_level() <= log::Level::error, "a level is one of ours");
  if (message.tuple.type() == JsonView::Type::array) send_on(message.tuple);
}

}  // namespace

void test(std::string_view input) {
  constexpr std::size_t limit = 300;
  const Messages messages = split({std::string{input}}, limit);
  require(split(cut(input), limit) == messages, "pieces give the same messages");
  for (const auto& message : messages) {
    if (message) understand(*message);
  }
}

}  // namespace freshet::fuzz
