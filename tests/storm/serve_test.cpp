#include <algorithm>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/tests/storm/scripted_host.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

class ServeTest : public ::testing::Test {
 protected:
  [[nodiscard]] ScriptedHost serve(std::string name, std::string_view outputs) const {
    return {{SERVED, std::move(name)},
            {.environment = {{"XDG_STATE_HOME", state.path().string()}}},
            R"(["id"])",
            outputs};
  }

  /// Sends a command to a spout, and waits for its sync.
  static void ask(ScriptedHost& host, std::string_view command, std::string_view id = R"("")") {
    const std::size_t before = host.said("sync").size();
    host.send(std::format(R"({{"command":"{}","id":{}}})", command, id));
    ASSERT_TRUE(eventually([&] { return host.said("sync").size() == before + 1; }));
  }

  TempDir state;
};

TEST_F(ServeTest, OnlyProtocolReachesStandardOutput) {
  ScriptedHost host = serve("chatty", R"({"default":["id","about"]})");
  host.send(ScriptedHost::tuple(1, "[123456789012345678901234567890]"));
  host.send(R"({"comp":"__system","tuple":[5],"task":-1,"stream":"__tick","id":"2"})");
  host.send(R"({"comp":null,"tuple":[],"task":-1,"stream":"__heartbeat","id":"3"})");
  const ProcessResult result = host.finish();

  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(result.out.starts_with(std::format("{{\"pid\":{}}}\nend\n", host.child.pid())));
  EXPECT_TRUE(exists(host.pids / std::to_string(host.child.pid())));
  EXPECT_FALSE(result.out.contains("hello"));
  for (const char* text : {"before the handshake", "from a stream", "from stdio"}) {
    EXPECT_THAT(result.err, HasSubstr(text));
  }
  EXPECT_EQ(host.verdicts("ack"), ScriptedHost::each_once(1, 2));
  EXPECT_FALSE(host.said("sync").empty());
  ASSERT_EQ(host.said("emit").size(), 1);
  EXPECT_EQ(host.said("emit")[0]["tuple"].text(),
            R"([123456789012345678901234567890,"{\"from\":\"orders\",\"task\":1,\"of\":2}"])");
}

TEST_F(ServeTest, AnEmitComesBeforeTheAcksOfAllItsAnchors) {
  ScriptedHost host = serve("pair", R"({"pairs":["size"]})");
  host.send(ScriptedHost::tuple(-5, "[1]"));
  host.send(ScriptedHost::tuple(-4, "[2]"));
  const ProcessResult result = host.finish();

  const Json emit = host.said("emit").at(0);
  EXPECT_EQ(emit["anchors"].text(), R"(["-5","-4"])");
  EXPECT_EQ(emit["stream"].as_text(), "pairs");
  EXPECT_LT(result.out.find("emit"), result.out.find("ack"));
  EXPECT_EQ(host.verdicts("ack"), ScriptedHost::each_once(-5, -4));
}

TEST_F(ServeTest, BadTuplesAreDeadLettersAndAreAcked) {
  ScriptedHost host = serve("chatty", R"({"default":["id","about"]})");
  for (long id = 0;
       const char* values : {"[1]", R"(["bad"])", "[NaN]", "[1,2]", "[2]", R"(["poison"])"}) {
    host.send(ScriptedHost::tuple(++id, values));
  }
  const ProcessResult result = host.finish();

  EXPECT_EQ(result.status, 3) << result.err;
  EXPECT_EQ(host.verdicts("ack"), ScriptedHost::each_once(1, 6));
  EXPECT_TRUE(host.said("fail").empty());
  const std::string letters = letters_under(state.path());
  EXPECT_EQ(std::ranges::count(letters, '\n'), 4);
  for (const char* text : {"it is bad", "NaN", "it has 2 values", "it is poison"}) {
    EXPECT_THAT(letters, HasSubstr(text));
  }
  // Tuple 5 is run again to try the poison against, after Storm has forgotten it.
  EXPECT_LT(result.out.rfind(R"("anchors":["5"])"), result.out.find(R"("id":"5")"));
}

TEST_F(ServeTest, FieldsThatStormWasNotToldOfAreReportedToIt) {
  ScriptedHost host = serve("chatty", R"({"default":["id"]})");

  EXPECT_EQ(host.child.wait().status, 2);
  EXPECT_THAT(host.said("error").at(0)["msg"].as_text(), HasSubstr("emits [id, about]"));
}

TEST_F(ServeTest, ASpoutReplaysWhatStormFailsAndStaysWhenItIsDone) {
  ScriptedHost host = serve("count", R"({"default":["id"]})");
  ask(host, "activate");
  std::set<std::int64_t> acked;
  std::size_t seen = 0;
  bool has_failed = false;
  ASSERT_TRUE(eventually([&] {
    ask(host, "next");
    const std::vector<Json> emits = host.said("emit");
    std::string verdicts;
    for (; seen < emits.size(); ++seen) {
      const std::int64_t number = emits[seen]["tuple"].elements().at(0).as_integer();
      const bool fails = number == 250 && !std::exchange(has_failed, true);
      if (!fails) acked.insert(number);
      verdicts += std::format("{{\"command\":\"{}\",\"id\":{}}}\nend\n", fails ? "fail" : "ack",
                              emits[seen]["id"].text());
    }
    const auto commands = std::ssize(host.said("sync")) + std::ranges::count(verdicts, '{');
    host.child.write(verdicts);
    EXPECT_TRUE(eventually([&] { return std::ssize(host.said("sync")) == commands; }));
    return host.child.out().contains("finished in");
  }));

  EXPECT_EQ(acked.size(), 500);
  ask(host, "next");
  EXPECT_EQ(host.finish().status, 0);
}

}  // namespace
}  // namespace freshet::testing
