#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <freshet/operators/multilang/protocol/messages.hpp>
#include <freshet/operators/multilang/protocol/splitter.hpp>

namespace freshet::multilang {
namespace {

TEST(Splitter, FindsTheSameMessagesHoweverTheBytesArrive) {
  constexpr std::size_t limit = 12;
  const std::vector<std::string> parts{"end", "\n", "\nen", "d", "x", "\nend "};
  std::mt19937 random{7};
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> sent(random() % 5);
    std::string stream;
    for (std::string& message : sent) {
      while (random() % 6 != 0) message += parts[random() % parts.size()];
      // Nothing in a message may look like its end.
      message += end_of_message;
      message.resize(message.find(end_of_message));
      stream.append(message).append(end_of_message);
    }
    Splitter splitter{limit};
    std::vector<std::string> received;
    for (std::string_view rest = stream; !rest.empty();) {
      const std::string_view bytes = rest.substr(0, 1 + random() % 9);
      rest.remove_prefix(bytes.size());
      splitter.add(bytes);
      while (const auto piece = splitter.next()) {
        EXPECT_EQ(piece->oversized, piece->text.size() > limit);
        received.emplace_back(piece->text);
      }
    }
    ASSERT_EQ(received, sent);
  }
}

TEST(Splitter, KeepsLittleOfAnOversizedMessageButItsId) {
  Splitter splitter{100'000};
  splitter.add(R"({"tuple":[{"id":"1"},")");
  for (int block = 0; block < 200; ++block) {
    splitter.add(std::string(50'000, 'x'));
    ASSERT_FALSE(splitter.next());
    ASSERT_LE(splitter.rest().size(), 100'005);
  }
  splitter.add("\"],\"id\":\"-42\"}\nend\n{}\nend\n");
  const auto piece = splitter.next();
  ASSERT_TRUE(piece && piece->oversized);
  EXPECT_EQ(salvage_id(piece->text)->text(), R"("-42")");
  EXPECT_FALSE(splitter.next()->oversized);
}

TEST(Messages, NoIdInsideATupleIsTakenForItsOwn) {
  EXPECT_EQ(salvage_id(R"({"id":"5","tuple":[NaN,{"id":"6"}]})")->text(), R"("5")");
  EXPECT_FALSE(salvage_id(R"({"task":1,"id":"5","tuple":[NaN,{"id":"6"}]})"));
  EXPECT_FALSE(salvage_id(R"({"tuple":[NaN],"id":"5)"));
}

TEST(Messages, ALevelThatIsNoNumberIsInfo) {
  EXPECT_EQ(Message::read(Json::parse(R"({"level":3})")).log_level(), log::Level::warn);
  for (const char* text : {R"({"level":1e999})", R"({"level":"3"})", "{}"}) {
    EXPECT_EQ(Message::read(Json::parse(text)).log_level(), log::Level::info);
  }
}

TEST(Values, NumbersKeepTheirDigits) {
  const Json array = Json::parse(
      R"([-9223372036854775808,9223372036854775808,0.1,1.0E10,0.10000000000000000001,1e400,)"
      R"({"total":1.10},"a\"b","\ud800",null,true])");
  ValueReader reader;
  const Values values = reader.read(array);
  EXPECT_EQ(values[0].as_integer(), INT64_MIN);
  EXPECT_EQ(values[2].as_double(), 0.1);
  EXPECT_EQ(values[3].as_double(), 1e10);
  EXPECT_EQ(values[7].as_text(), "a\"b");

  std::string text;
  append_values(text, values, Nested::as_text);
  EXPECT_EQ(text, R"([-9223372036854775808,9223372036854775808,0.1,1e+10,0.10000000000000000001,)"
                  R"(1e400,"{\"total\":1.10}","a\"b","\ud800",null,true])");
}

}  // namespace
}  // namespace freshet::multilang
