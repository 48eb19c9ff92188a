// The command's flags for the status server and the log.

#include <freshet/tests/cli/command_test.hpp>

#include <freshet/tests/status/status_client.hpp>
#include <freshet/tests/support/port.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

class Monitoring : public CommandTest {
 protected:
  Monitoring() {
    options.environment["FRESHET_STATUS_TOKEN"] = std::nullopt;
    options.environment["NO_COLOR"] = std::nullopt;
    options.environment["TERM"] = "xterm";
  }

  /// Returns once the status server listens.
  ChildProcess start(Words command) {
    command.push_back("--status=" + port.address());
    ChildProcess child{command, options};
    EXPECT_TRUE(eventually([&] { return is_listening(port.number()); })) << child.err();
    return child;
  }
  static double lag_in(JsonView status) {
    return status["job.components"].elements()[0]["gauges.lag_bytes"].as_double();
  }
  /// More than a spout reads ahead.
  std::filesystem::path write_large_file() {
    std::string lines;
    const std::string line = std::format("{{\"text\":\"{}\"}}\n", std::string(4000, 'a'));
    while (lines.size() < 64U << 20U) lines += line;
    return folder.write("large.ndjson", lines);
  }
  /// What a load of one record writes to a terminal.
  std::string on_terminal(const Words& flags) {
    std::string line;
    for (const std::string& word : load_command(flags)) line += std::format("'{}' ", word);
    line += folder.write("one.ndjson", "{\"n\":1}\n").string();
    return run_process({"script", "--quiet", "--command", line, "/dev/null"}, {}, options).out;
  }

  ReservedPort port;
};

TEST_F(Monitoring, ALoadShowsHowMuchOfItsFilesIsLeft) {
  FaultProxy proxy{server.url(), hold_after(0)};
  url = proxy.url();
  const ChildProcess child = start(load_command({write_large_file()}));
  await_status(port.url(), [](JsonView status) {
    return lag_in(status) > 0 && lag_in(status) < 64U << 20U &&
           status["bottleneck"].as_text() == "index";
  });
  proxy.stop();
}

TEST_F(Monitoring, APipelineShowsTheLagOfItsFollowedFilesAndNoSecret) {
  FaultProxy proxy{server.url(), [](const HttpRequest& request) -> Fault {
                     if (request.is_bulk()) return fault::bad_gateway();
                     return fault::Pass{};
                   }};
  folder.write("pipeline.yaml", std::format(R"(name: followed
elasticsearch: {{nodes: "http://ann:hunter2@{}", checkpoint_index: {}}}
source: {{type: file, path: {}}}
sink: {{type: index, index: {}}}
)",
                                            proxy.address(), server.unique_name(),
                                            write_large_file().string(), index));
  const ChildProcess child = start({FRESHET_COMMAND, "run", "pipeline.yaml"});
  const Json status = await_state(port.url(), "stalled");
  EXPECT_GT(lag_in(status), 0);
  EXPECT_THAT(status["reason"].as_text(), HasSubstr("502"));
  EXPECT_THAT(status.text() + get(port.url(), "/metrics").body, Not(HasSubstr("hunter2")));
}

TEST_F(Monitoring, TheTokenComesFromTheEnvironmentAndIsNeverLogged) {
  const std::string token = "correct-horse-battery";
  options.environment["FRESHET_STATUS_TOKEN"] = token;
  ChildProcess child = start(load_command({"-", "--log-level", "debug"}));
  EXPECT_EQ(get(port.url(), "/metrics").status, 401);
  EXPECT_EQ(get(port.url(), "/metrics", {{"Authorization", "Bearer " + token}}).status, 200);
  child.close_input();
  const ProcessResult result = child.wait();
  EXPECT_THAT(result, EndsWithStatus(0));
  EXPECT_THAT(result.err + result.out, Not(HasSubstr(token)));
}

TEST_F(Monitoring, JsonLogsHaveOneObjectALineWhateverTheMessage) {
  const ProcessResult result = load({"--log-format", "json", "no \"such\"\n\x1b\xff file"});
  const Json line = Json::parse(result.err);
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1);
  EXPECT_THAT(line["time"].as_text(), MatchesRegex(R"([0-9-]{10}T[0-9:]{8}\.[0-9]{3}Z)"));
  EXPECT_EQ(line["level"].as_text(), "error");
  EXPECT_THAT(line["message"].as_text(), HasSubstr("such"));
}

TEST_F(Monitoring, TheLevelLeavesOutWhatIsBelowIt) {
  EXPECT_THAT(load({"-"}, "{}\n").err, HasSubstr(" info finished"));
  EXPECT_EQ(load({"-", "--log-level", "warn"}, "{}\n").err, "");
  EXPECT_THAT(load({"-", "--log-level", "error", "--action", "fly"}).err, HasSubstr(" error "));
  const ProcessResult wrong = load({"-", "--log-level", "loud"});
  EXPECT_THAT(wrong, EndsWithStatus(2));
  EXPECT_THAT(wrong.err, HasSubstr("debug, info, warning, error or off"));
}

TEST_F(Monitoring, OnlyATerminalGetsColorAndNoColorTurnsItOff) {
  EXPECT_THAT(load({"-"}, "{}\n").err, Not(HasSubstr("\x1b")));
  EXPECT_THAT(on_terminal({}), HasSubstr("\x1b[32minfo\x1b[0m finished"));
  EXPECT_THAT(on_terminal({"--log-format=json"}), Not(HasSubstr("\x1b")));
  options.environment["NO_COLOR"] = "1";
  EXPECT_THAT(on_terminal({}), HasSubstr(" info finished"));
}

}  // namespace
}  // namespace freshet::testing
