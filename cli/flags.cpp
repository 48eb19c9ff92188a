// The only file that includes CLI11, which is slow to compile.

#include <freshet/cli/flags.hpp>

#include <algorithm>
#include <format>
#include <print>
#include <ranges>
#include <string>

#include <CLI/CLI.hpp>

#include <freshet/cli/common_options.hpp>
#include <freshet/cli/completion.hpp>
#include <freshet/cli/load.hpp>
#include <freshet/cli/pipeline/outline.hpp>
#include <freshet/cli/retry.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::cli {
namespace {

void read_value(const Option& option, const std::string& text) {
  try {
    // An unset shell variable must not pass for a flag that was left out.
    if (text.empty()) throw ConfigError{"its value is empty"};
    option.read(text);
  } catch (const ConfigError& error) {
    if (std::string_view{error.what()}.starts_with(option.flag)) throw;
    throw CLI::ValidationError{option.flag, error.what()};
  }
}

CLI::Option* add_flag_for(CLI::App& command, const Option& option) {
  if (option.kind == Option::Kind::boolean) {
    const auto set = [option] { option.read(option.flag.starts_with("--no-") ? "false" : "true"); };
    return command.add_flag_callback(option.flag, set, option.help);
  }
  if (!option.implied.empty()) {
    return command.add_flag(std::format("{}{{{}}}", option.flag, option.implied))
        ->description(option.help)
        ->each([option](const std::string& text) { read_value(option, text); });
  }
  const auto read = [option](const CLI::results_t& values) {
    for (const std::string& text : values) read_value(option, text);
    return true;
  };
  // A flag that may be repeated takes one word each time, and so leaves the files alone.
  return command.add_option(option.flag, CLI::callback_t{read}, option.help)
      ->option_text(option.placeholder)
      ->type_name(option.placeholder)
      ->multi_option_policy(option.shape == Option::Shape::one ? CLI::MultiOptionPolicy::Throw
                                                               : CLI::MultiOptionPolicy::TakeAll);
}

void add_flags(CLI::App& command, const Options& options) {
  for (const Option& option : options.all()) {
    if (!option.flag.empty()) add_flag_for(command, option)->group(option.heading);
  }
}

CLI::App& add_command(CLI::App& app, const char* name, const char* help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_flag("--json")->description("Print the report as one JSON object on standard output");
  return command;
}

/// Once it is parsed, `chosen` runs it.
void add_subcommand(CLI::App& app, const std::string& name,
                    const std::shared_ptr<Subcommand>& subcommand, const Registry& registry,
                    Job& chosen) {
  const Subcommand::Help help = subcommand->help();
  CLI::App& command = add_command(app, name.c_str(), help.summary.c_str());
  const auto file = std::make_shared<std::filesystem::path>();
  command.add_option("PIPELINE", *file, "A YAML file; - is standard input")->option_text(" ");
  Options add;
  subcommand->declare(add);
  add_flags(command, add);
  command.footer(help.footer);
  command.callback([&chosen, &registry, &command, subcommand, file] {
    subcommand->reports_json = command.count("--json") > 0;
    chosen = [&registry, subcommand, file] { return subcommand->run(*file, registry); };
  });
}

/// A subcommand that prints what `make` gives for its argument, which is one of `choices`.
struct Printer {
  const char* name;
  const char* help;
  const char* examples;
  const char* argument = nullptr;
  std::vector<std::string> choices;
  std::function<std::string(const std::string&)> make;
};

std::vector<CommandWords> words_of(const CLI::App& app, const std::vector<Printer>& printers) {
  std::vector<CommandWords> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandWords& words = commands.emplace_back(command->get_name());
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) words.flags.push_back("--" + name);
    }
    const auto printer = std::ranges::find(printers, words.name, &Printer::name);
    if (printer != printers.end()) words.choices = printer->choices;
  }
  return commands;
}

std::vector<Printer> printers_of(const CLI::App& app, const Registry& registry) {
  return {{.name = "init",
           .help = "Print a commented pipeline file to start from",
           .examples = "  freshet init feed > products.yaml",
           .argument = "KIND",
           .choices = registry.sources | std::views::keys | std::ranges::to<std::vector>(),
           .make = [&](const std::string& kind) { return starter_pipeline(registry, kind); }},
          {.name = "schema",
           .help = "Print the JSON Schema of pipeline files, for editors",
           .examples = "  freshet schema > freshet.schema.json",
           .make = [&](const std::string&) { return pipeline_schema(registry) + '\n'; }},
          {.name = "keygen",
           .help = "Print a new key for the links between workers",
           .examples = "  (umask 077; freshet keygen > cluster.key)\n"
                       "  export FRESHET_CLUSTER_KEY=$(freshet keygen)",
           .make = [](const std::string&) { return make_cluster_key() + '\n'; }},
          {.name = "completion",
           .help = "Print a script that has the shell complete commands and flags",
           .examples = "  source <(freshet completion bash)\n  freshet completion fish | source",
           .argument = "SHELL",
           .choices = {"bash", "zsh", "fish"},
           .make = [&](const std::string& shell) {
             return completion_script(shell, words_of(app, printers_of(app, registry)));
           }}};
}

void add_printer(CLI::App& app, const Printer& printer) {
  CLI::App& command = *app.add_subcommand(printer.name, printer.help);
  const auto argument = std::make_shared<std::string>();
  if (printer.argument != nullptr) {
    command.add_option(printer.argument, *argument, std::format("{:n:s}", printer.choices))
        ->option_text(" ");
  }
  command.footer(std::format("Examples:\n{}", printer.examples));
  command.callback([argument, make = printer.make] {
    std::print("{}", make(*argument));
    if (std::fflush(stdout) != 0) throw FatalError{"cannot write to standard output"};
  });
}

CLI::App& add_load(CLI::App& app, LoadFlags& flags) {
  CLI::App& command = add_command(app, "load", "Load NDJSON, JSON, CSV or TSV into an index");
  command
      .add_option("FILE", flags.files.paths, "Read in order, gzipped or not; - is standard input")
      ->option_text("...");
  Options add;
  flags.run.declare(add);
  declare_documents(add, flags.documents);
  declare_input(add, flags.files);
  declare_connection(add, flags.connection, "Repeat it for more nodes [http://localhost:9200]");
  declare_writes(add, flags.indexing);
  add_flags(command, add);
  command.footer(R"(Examples:
  freshet load orders.ndjson --index orders --id-field order_id
  freshet load sales.csv.gz --index sales --types amount:number,day:date
  tail -F app.log | freshet load - --index logs --url https://search:9200 --api-key-file key

An interrupted load resumes when it is run again.)");
  return command;
}

CLI::App& add_retry(CLI::App& app, RetryFlags& flags) {
  CLI::App& command = add_command(app, "retry", "Send dead letters again");
  command.add_option("FILE", flags.file, "The dead letters that a report named")->option_text(" ");
  Options add;
  add.boolean("overwrite", flags.overwrite,
              "Change documents that exist, though they may be newer");
  add.path("through", flags.through, "The pipeline to send them through [as in the letters]");
  flags.run.declare(add);
  add_flags(command, add);

  Options of_load;
  declare_documents(of_load, flags.documents);
  declare_connection(of_load, flags.connection, "Repeat it for more nodes [as in the letters]");
  declare_writes(of_load, flags.indexing);
  add_flags(command, of_load);
  command.callback([&command, &flags, of_load] {
    const auto given = std::ranges::find_if(of_load.all(), [&](const Option& option) {
      return !option.flag.empty() && command.count(option.flag) > 0;
    });
    if (given != of_load.all().end()) flags.first_load_flag = given->flag;
  });
  command.footer(R"(Examples:
  freshet retry letters.ndjson
  freshet retry letters.ndjson --url https://search:9200 --user ingest --index orders-v2

First repair the mapping, or each letter's "original". The letters say where they go, and flags
override that. Afterwards the file holds those that are still dead, each with its new reason.)");
  return command;
}

/// Quotes no value, since a mistyped flag's may be a password.
std::string describe_extras(const std::vector<std::string>& words) {
  const auto flag = std::ranges::find_if(
      words, [](const std::string& word) { return word.starts_with('-') && word != "--"; });
  if (flag == words.end()) return "there is an argument too many";
  return std::format("there is no flag {}",
                     flag->substr(0, flag->starts_with("--") ? flag->find('=') : 2));
}

}  // namespace

Job read_flags(int argc, const char* const* argv, const Registry& registry) {
  CLI::App app{"Streams data into Elasticsearch and OpenSearch.", "freshet"};
  app.set_version_flag("--version", "freshet " FRESHET_VERSION, "Print the version and exit");
  app.get_formatter()->column_width(30);
  app.require_subcommand(1);

  LoadFlags load_flags;
  Job pipeline_job;
  RetryFlags retry_flags;
  const CLI::App& load_command = add_load(app, load_flags);
  for (const auto& [name, make] : registry.subcommands) {
    add_subcommand(app, name, make(), registry, pipeline_job);
  }
  const CLI::App& retry_command = add_retry(app, retry_flags);
  for (const Printer& printer : printers_of(app, registry)) add_printer(app, printer);
  app.footer(R"(Example:
  freshet load orders.ndjson --index orders --url http://localhost:9200

Exit status: 0 done, 1 failed, 2 bad usage or configuration, 3 done with dead letters.)");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return {};
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (chosen.empty())
      throw ConfigError{"name a command, such as load or run: see freshet --help"};
    const bool extras = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    throw ConfigError{std::format("{}: see freshet {} --help",
                                  extras ? describe_extras(app.remaining(true)) : error.what(),
                                  chosen.front()->get_name())};
  }
  if (load_command.parsed()) return [load_flags] { return load(load_flags); };
  if (retry_command.parsed()) {
    return [retry_flags, &registry] { return retry(retry_flags, registry); };
  }
  return pipeline_job;
}

}  // namespace freshet::cli
