// The only file that includes CLI11, which is slow to compile.

#include <freshet/cli/flags.hpp>

#include <algorithm>
#include <format>
#include <string>

#include <CLI/CLI.hpp>

#include <freshet/cli/load.hpp>
#include <freshet/cli/retry.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::cli {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30U;

/// Adds flags under one heading of a subcommand's help.
struct Section {
  CLI::App& command;
  std::string heading;

  template <class Target>
  CLI::Option* value(const char* name, const char* placeholder, Target& target,
                     const char* help) const {
    // A flag that may be repeated takes one word each time, and so leaves the files alone.
    return describe(command.add_option(name, target, help), placeholder)->allow_extra_args(false);
  }

  /// `read` gets the flag's text, and throws `ConfigError` if that is wrong.
  void parsed(const char* name, const char* placeholder,
              const std::function<void(const std::string&)>& read, const char* help) const {
    describe(command.add_option_function<std::string>(name, read, help), placeholder);
  }

  template <class Target>
  void count(const char* name, Target& target, std::size_t most, const char* help) const {
    value(name, "N", target, help)->check(CLI::Range(std::size_t{1}, most).description(""));
  }

  void size(const char* name, std::size_t& target, const char* help) const {
    value(name, "SIZE", target, help)
        ->transform(CLI::AsSizeValue{false}.description(""))
        ->check(CLI::Range(std::size_t{1}, gibibyte).description(""));
  }

  void flag(const char* name, bool& target, const char* help) const {
    command.add_flag(name, target, help)->group(heading);
  }

  CLI::Option* describe(CLI::Option* option, const char* placeholder) const {
    // An unset shell variable must not pass for a flag that was left out.
    const auto not_empty = [](const std::string& text) -> std::string {
      return text.empty() ? "its value is empty" : "";
    };
    return option->option_text(placeholder)
        ->type_name(placeholder)
        ->group(heading)
        ->check(not_empty);
  }
};

void add_common(CLI::App& command, std::filesystem::path& state_dir) {
  Section{command, "Options"}.value("--state-dir", "DIR", state_dir,
                                    "For checkpoints and dead letters [~/.local/state/freshet]");
  command.add_flag("--json")->description("Print the report as one JSON object on standard output");
}

void add_documents(CLI::App& command, DocumentFlags& flags) {
  const Section add{command, "Documents"};
  add.value("--index", "NAME", flags.index, "The index, alias or data stream to write to");
  add.value("--id-field", "FIELD", flags.id_field, "The name or dotted path of each record's id");
  add.value("--action", "ACTION", flags.action, "index, create, update, upsert or delete [index]");
  add.value("--routing-field", "FIELD", flags.routing_field, "The field that picks the shard");
  add.value("--version-field", "FIELD", flags.version_field,
            "The field with an external version; the highest wins");
  add.value("--pipeline", "NAME", flags.pipeline, "An ingest pipeline on the server");
}

void add_input(CLI::App& command, FileOptions& files) {
  const Section add{command, "Input"};
  add.parsed(
      "--format", "FORMAT", [&](const auto& text) { files.format = parse_file_format(text); },
      "ndjson, json, csv or tsv [by extension or content]");
  add.value("--encoding", "NAME", files.encoding, "Such as windows-1252 [UTF-8]");
  add.size("--max-record-size", files.max_record_bytes, "A longer one is a dead letter [100MiB]");
  add.flag("--append", files.append, "Load a file that was edited since it was loaded");

  const Section csv{command, "CSV and TSV"};
  csv.parsed(
      "--delimiter", "CHAR", [&](const auto& text) { files.delimiter = parse_delimiter(text); },
      "One character, or tab [detected]");
  csv.count("--header-line", files.header_line, gibibyte, "The line with the names [detected]");
  csv.parsed(
      "--types", "COLUMN:TYPE,...",
      [&](const auto& text) { files.types = parse_column_types(text); },
      "number, integer, boolean or date; other columns stay text");
  csv.value("--locale", "LOCALE", files.locale, "How numbers and dates are spelled, as de-DE");
  csv.value("--date-format", "PATTERN", files.date_format, "Such as dd.MM.yyyy");
}

void add_connection(CLI::App& command, ConnectionFlags& flags, const char* url_help) {
  const Section add{command, "Connection"};
  add.value("--url", "URL", flags.urls, url_help);
  add.value("--cloud-id", "ID", flags.cloud_id, "An Elastic Cloud deployment, in place of --url");
  add.value("--cluster-name", "NAME", flags.cluster_name, "Refuse a cluster with another name");
  add.flag("--sniff", flags.sniff, "Ask the cluster for its nodes, and use those");
  add.flag("--gzip", flags.gzip, "Compress requests, for a slow link");
  add.count("--timeout", flags.timeout_seconds, 86'400, "Seconds to wait for a reply [90]");
  add.value("--header", "'NAME: VALUE'", flags.headers, "Sent with every request; repeatable");
  add.value("--header-env", "NAME=VAR", flags.header_variables,
            "A header whose value is in the environment");
  add.value("--header-file", "NAME=FILE", flags.header_files, "A header whose value is in a file");

  const Section auth{command, "Credentials and TLS"};
  auth.value("--user", "NAME", flags.user, "For basic authentication");
  auth.value("--password-file", "FILE", flags.password_file, "Or set FRESHET_PASSWORD");
  auth.value("--api-key-file", "FILE", flags.api_key_file, "Or set FRESHET_API_KEY");
  auth.value("--token-file", "FILE", flags.token_file, "A bearer token; or set FRESHET_TOKEN");
  auth.value("--aws-region", "REGION", flags.aws_region,
             "Sign with SigV4, as AWS_ACCESS_KEY_ID and its kin say");
  auth.value("--aws-service", "NAME", flags.aws_service, "aoss for OpenSearch Serverless [es]");
  auth.value("--ca-file", "FILE", flags.ca_file, "Trust these authorities, not the system's");
  auth.value("--cert-file", "FILE", flags.cert_file, "A client certificate");
  auth.value("--key-file", "FILE", flags.key_file, "Its key [in --cert-file]");
  auth.value("--key-password-file", "FILE", flags.key_password_file, "Or set FRESHET_KEY_PASSWORD");
}

void add_requests(CLI::App& command, EsIndexOptions& options) {
  const Section add{command, "Requests"};
  PumpOptions& requests = options.requests;
  add.count("--batch-size", requests.max_items, 1'000'000, "Documents in a request [adapts]");
  add.size("--batch-bytes", requests.max_bytes, "A request is full at this size [2MiB]");
  add.count("--concurrency", requests.concurrency, 256, "Requests in flight [adapts, 1 to 4]");
  command
      .add_flag_callback(
          "--no-refresh", [&] { options.refresh = false; },
          "Do not make the data searchable at the end")
      ->group(add.heading);
}

CLI::App& add_load(CLI::App& app, LoadFlags& flags) {
  CLI::App& command = *app.add_subcommand("load", "Load NDJSON, JSON, CSV or TSV into an index");
  command
      .add_option("FILE", flags.files.paths, "Read in order, gzipped or not; - is standard input")
      ->option_text("...");
  add_common(command, flags.state_dir);
  add_documents(command, flags.documents);
  add_input(command, flags.files);
  add_connection(command, flags.connection, "Repeat it for more nodes [http://localhost:9200]");
  add_requests(command, flags.indexing);
  command.footer(R"(Examples:
  freshet load orders.ndjson --index orders --id-field order_id
  freshet load sales.csv.gz --index sales --types amount:number,day:date
  tail -F app.log | freshet load - --index logs --url https://search:9200 --api-key-file key

An interrupted load resumes when it is run again.)");
  return command;
}

void add_retry(CLI::App& app, RetryFlags& flags) {
  CLI::App& command = *app.add_subcommand("retry", "Send dead letters again");
  command.add_option("FILE", flags.file, "The dead letters that a report named")->option_text(" ");
  Section{command, "Options"}.flag("--overwrite", flags.overwrite,
                                   "Change documents that exist, though they may be newer");
  add_common(command, flags.state_dir);
  add_documents(command, flags.documents);
  add_connection(command, flags.connection, "Repeat it for more nodes [as in the letters]");
  add_requests(command, flags.indexing);
  command.footer(R"(Examples:
  freshet retry letters.ndjson
  freshet retry letters.ndjson --url https://search:9200 --user ingest --index orders-v2

First repair the mapping, or each letter's "original". The letters say where they go, and flags
override that. Afterwards the file holds those that are still dead, each with its new reason.)");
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

Job read_flags(int argc, const char* const* argv) {
  CLI::App app{"Streams data into Elasticsearch and OpenSearch.", "freshet"};
  app.set_version_flag("--version", "freshet " FRESHET_VERSION, "Print the version and exit");
  app.get_formatter()->column_width(30);
  app.require_subcommand(1);

  LoadFlags load_flags;
  RetryFlags retry_flags;
  const CLI::App& load_command = add_load(app, load_flags);
  add_retry(app, retry_flags);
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
    if (chosen.empty()) throw ConfigError{"name a command, load or retry: see freshet --help"};
    const bool extras = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    throw ConfigError{std::format("{}: see freshet {} --help",
                                  extras ? describe_extras(app.remaining(true)) : error.what(),
                                  chosen.front()->get_name())};
  }
  if (load_command.parsed()) return [load_flags] { return load(load_flags); };
  return [retry_flags] { return retry(retry_flags); };
}

}  // namespace freshet::cli
