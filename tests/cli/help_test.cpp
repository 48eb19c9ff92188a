#include <regex>
#include <sstream>

#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/tests/cli/command_test.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

class Help : public CommandTest {
 protected:
  [[nodiscard]] std::string printed(Words words) const {
    words.insert(words.begin(), FRESHET_COMMAND);
    const ProcessResult result = run_process(words, {}, options);
    EXPECT_THAT(result, EndsWithStatus(0));
    return result.out;
  }

  /// What bash offers for the last of `typed`, one word on each line.
  [[nodiscard]] std::string completions(const Words& typed) const {
    Words command{"bash", "-c",
                  printed({"completion", "bash"}) +
                      R"(COMP_WORDS=(freshet "$@") COMP_CWORD=$#; _freshet
                         printf '%s\n' "${COMPREPLY[@]}")",
                  "bash"};
    command.append_range(typed);
    return run_process(command).out;
  }

  cli::Registry registry = cli::Registry::standard();
};

TEST_F(Help, EverySubcommandShowsAnExampleOfItself) {
  std::istringstream names{completions({""})};
  std::size_t seen = 0;
  for (std::string name; names >> name; ++seen) {
    const std::string help = printed({name, "--help"});
    const std::size_t examples = help.find("Example");
    ASSERT_NE(examples, std::string::npos) << name;
    EXPECT_THAT(help.substr(examples), HasSubstr("freshet " + name));
  }
  EXPECT_GT(seen, registry.subcommands.size());
}

TEST_F(Help, BashCompletesCommandsFlagsAndKinds) {
  EXPECT_EQ(completions({"reb"}), "rebuild\n");
  EXPECT_EQ(completions({"run", "--on"}), "--once\n");
  EXPECT_EQ(completions({"init", "k"}), "kafka\n");
}

TEST_F(Help, EachStarterFileNeedsOnlyItsVariables) {
  const std::map<std::string, std::string> samples{{"DATABASE_URL", "sqlite:shop.db"},
                                                   {"FEED_URL", "http://127.0.0.1/feed"},
                                                   {"RIVERS_ORIGINS", "http://127.0.0.1"},
                                                   {"AMQP_URL", "amqp://127.0.0.1"}};
  for (const std::string& kind : registry.sources | std::views::keys) {
    const std::string text = printed({"init", kind});
    const std::regex variable{R"(: \$\{([A-Z_]+)\})"};
    for (std::sregex_iterator found{text.begin(), text.end(), variable}, end; found != end;
         ++found) {
      const std::string name = (*found)[1];
      options.environment[name] = samples.contains(name) ? samples.at(name) : "x";
    }
    folder.write("starter.yaml", text);
    EXPECT_THAT(printed({"run", "starter.yaml", "--plan"}), HasSubstr("topology my-" + kind));
  }
}

TEST_F(Help, TheSchemaHasTheKeysThatEachTypeDeclares) {
  const Json schema = Json::parse(printed({"schema"}));
  const auto cases = schema["definitions.source.allOf"].elements();
  ASSERT_EQ(cases.size(), registry.sources.size());
  for (const JsonView one : cases) {
    const auto source = registry.sources.at(one["if.properties.type.const"].as_text())();
    cli::Options declared;
    source->declare(declared);
    for (const cli::Option& option : declared.all()) {
      EXPECT_EQ(one["then.properties"][option.key]["description"].as_text(), option.help);
      EXPECT_EQ(one["then.required"].text().contains('"' + option.key + '"'), option.is_required);
    }
  }
}

}  // namespace
}  // namespace freshet::testing
