#include <freshet/cli/common_options.hpp>

#include <utility>

#include <freshet/cli/access.hpp>
#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::cli {
namespace {

/// The variables that stand in for files are only for the cluster.
void declare_credentials(Options& add, ConnectionFlags& flags, bool of_cluster) {
  const auto or_set = [&](std::string help, const char* variable) {
    return of_cluster ? help.append("; or set ").append(variable) : help;
  };
  add.heading("Credentials and TLS");
  add.text("user", "NAME", flags.user, "For basic authentication");
  add.path("password_file", flags.password_file, or_set("Holds the password", "FRESHET_PASSWORD"));
  add.path("api_key_file", flags.api_key_file, or_set("Holds an API key", "FRESHET_API_KEY"));
  add.path("token_file", flags.token_file, or_set("Holds a bearer token", "FRESHET_TOKEN"));
  add.text("aws_region", "REGION", flags.aws_region,
           "Sign with SigV4, as AWS_ACCESS_KEY_ID and its kin say");
  add.text("aws_service", "NAME", flags.aws_service, "aoss for OpenSearch Serverless [es]");
  add.path("ca_file", flags.ca_file, "Trust these authorities, not the system's");
  add.path("cert_file", flags.cert_file, "A client certificate");
  add.path("key_file", flags.key_file, "Its key [in --cert-file]");
  add.path("key_password_file", flags.key_password_file,
           or_set("Unlocks the key", "FRESHET_KEY_PASSWORD"));

  // Other users of the machine can read a command line.
  add.text("password", "SECRET", flags.password, "In place of password_file").without_flag();
  add.text("api_key", "SECRET", flags.api_key, "In place of api_key_file").without_flag();
  add.text("token", "SECRET", flags.token, "In place of token_file").without_flag();
  add.text("key_password", "SECRET", flags.key_password, "In place of key_password_file")
      .without_flag();
}

void declare_headers(Options& add, ConnectionFlags& flags) {
  add.text("headers", "'NAME: VALUE'", flags.headers, "Sent with every request; repeatable")
      .as_pairs(':')
      .with_flag("--header");
  add.text("header_variables", "NAME=VAR", flags.header_variables,
           "A header whose value is in the environment")
      .as_pairs('=')
      .with_flag("--header-env");
  add.path("header_files", flags.header_files, "A header whose value is in a file")
      .as_pairs('=')
      .with_flag("--header-file")
      .placeholder = "NAME=FILE";
}

}  // namespace

Option& declare_index(Options& add, std::string key, std::string& name, std::string help) {
  const auto read = [&name](const std::string& text) {
    if (const auto fault = elasticsearch::index_name_fault(text)) throw ConfigError{*fault};
    name = text;
  };
  return add.parsed(std::move(key), "NAME", read, std::move(help));
}

void declare_documents(Options& add, DocumentFlags& flags) {
  add.heading("Documents");
  declare_index(add, "index", flags.index, "The index, alias or data stream to write to")
      .required();
  declare_actions(add, flags);
}

void declare_actions(Options& add, DocumentFlags& flags) {
  add.text("id_field", "FIELD", flags.id_field, "The name or dotted path of each record's id");
  add.text("action", "ACTION", flags.action, "index, create, update, upsert or delete [index]");
  add.text("routing_field", "FIELD", flags.routing_field, "The field that picks the shard");
  add.text("version_field", "FIELD", flags.version_field,
           "The field with an external version; the highest wins");
  add.text("pipeline", "NAME", flags.pipeline, "An ingest pipeline on the server");
}

void declare_input(Options& add, FileOptions& files) {
  add.heading("Input");
  add.parsed(
      "format", "FORMAT", [&](const auto& text) { files.format = parse_file_format(text); },
      "ndjson, json, csv, tsv or lines [by extension or content]");
  add.text("encoding", "NAME", files.encoding, "Such as windows-1252 [UTF-8]");
  add.size("max_record_size", files.max_record_bytes, "A longer one is a dead letter [100MiB]");
  add.boolean("append", files.append, "Load a file that was edited since it was loaded");

  add.heading("CSV and TSV");
  add.parsed(
      "delimiter", "CHAR", [&](const auto& text) { files.delimiter = parse_delimiter(text); },
      "One character, or tab [detected]");
  add.count("header_line", files.header_line, 1, 1'000'000'000,
            "The line with the names [detected]");
  add.parsed(
         "types", "COLUMN:TYPE,...",
         [&](const auto& text) { files.types.append_range(parse_column_types(text)); },
         "number, integer, boolean or date; other columns stay text")
      .as_pairs(':');
  add.text("locale", "LOCALE", files.locale, "How numbers and dates are spelled, as de-DE");
  add.text("date_format", "PATTERN", files.date_format, "Such as dd.MM.yyyy");
}

void declare_connection(Options& add, ConnectionFlags& flags, std::string nodes_help) {
  EsOptions& tuning = flags.tuning;
  add.heading("Connection");
  add.text("nodes", "URL", flags.urls, std::move(nodes_help)).with_flag("--url");
  add.text("cloud_id", "ID", flags.cloud_id, "An Elastic Cloud deployment, in place of --url");
  add.text("cluster_name", "NAME", flags.cluster_name, "Refuse a cluster with another name");
  add.boolean("sniff", tuning.sniff, "Ask the cluster for its nodes, and use those");
  add.boolean("gzip", tuning.http.gzip, "Compress requests, for a slow link");
  const auto read_timeout = [&tuning](const std::string& text) {
    const bool has_unit = text.find_first_not_of("0123456789") != std::string::npos;
    tuning.request_timeout =
        has_unit ? parse_duration(text) : std::chrono::seconds{parse_count(text, 1, 86'400)};
  };
  add.parsed("timeout", "TIME", read_timeout, "To wait for a reply; seconds without a unit [90s]",
             Option::Kind::duration);
  declare_headers(add, flags);

  add.text("path_prefix", "PATH", tuning.path_prefix, "Goes before every request's path")
      .without_flag();
  add.duration("sniff_interval", tuning.sniff_interval, "Between two looks for nodes [5m]")
      .without_flag();
  add.duration("connect_timeout", tuning.http.connect_timeout, "For each step of connecting [5s]")
      .without_flag();
  add.duration("max_connection_age", tuning.http.max_connection_age,
               "An older connection is not used again [1m]")
      .without_flag();
  add.size("max_reply_size", tuning.http.max_reply_bytes, "A larger reply fails [256MiB]")
      .without_flag();
  declare_credentials(add, flags, true);
}

void declare_access(Options& add, ConnectionFlags& flags) {
  declare_headers(add, flags);
  declare_credentials(add, flags, false);
}

void declare_requests(Options& add, PumpOptions& requests) {
  add.heading("Requests");
  add.count("batch_size", requests.max_items, 1, 1'000'000, "Documents in a request [adapts]");
  add.size("batch_bytes", requests.max_bytes, "A request is full at this size [2MiB]");
  add.count("concurrency", requests.concurrency, 1, 256, "Requests in flight [adapts, 1 to 4]");
  add.duration("linger", requests.linger, "How long a record waits for others [adapts]")
      .without_flag();
}

void declare_writes(Options& add, EsIndexOptions& writes) {
  declare_requests(add, writes.requests);
  add.boolean("refresh", writes.refresh, "Do not make the data searchable at the end")
      .with_flag("--no-refresh");
  add.duration("grace_period", writes.grace_period,
               "An unanswered request lands within this time, or never [5s]")
      .without_flag();
}

}  // namespace freshet::cli
