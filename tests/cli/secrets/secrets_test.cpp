// Plants one secret in each place that takes any, and searches all that the command gives out.

#include <csignal>
#include <filesystem>
#include <format>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <freshet/tests/cli/command_test.hpp>
#include <freshet/tests/operators/elasticsearch/nginx.hpp>
#include <freshet/tests/operators/kafka/mock_kafka.hpp>
#include <freshet/tests/operators/queue/broker_environment.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Words, so that it is not hidden merely for looking random. Long enough for a cluster key.
constexpr std::string_view secret = "plum.otter.violin.maple.harbour.quill";

/// Who gets the secret. With `nobody`, the row is a mistake that ends the command.
enum class Peer : std::uint8_t { nobody, http, https, postgresql, mysql, amqp, kafka };

/// In all text, <SECRET> is the secret, <FILE> a file that holds it, and <PEER> the peer's address.
/// <PASSWORD> is the one that the peer accepts until it is to refuse, and then the secret.
struct Place {
  std::string name;
  Peer peer = Peer::nobody;
  std::string cluster = "nodes: <SERVER>";
  std::string source = "type: file, path: <INPUT>";
  std::string sink = "type: index, index: <INDEX>";
  std::string transforms;
  std::map<std::string, std::string> variables;
  Words load_flags;   ///< If there are any, `load` is tried too or, for a mistake, instead.
  std::string shows;  ///< Of a mistake: proves that the intended one was met.
};

void PrintTo(const Place& place, std::ostream* out) { *out << place.name; }

std::vector<Place> places() {
  const std::string at_peer = "nodes: 'http://<PEER>', ";
  const std::string feed = "type: feed, since_parameter: since, items: items, cursor: until, ";
  const std::string rows = "type: sql, query: \"select 1 as id, 'x' as n\", key: id, ";
  const std::string tls = "ca_file: <CA>, cert_file: <CERTIFICATE>, key_file: <KEY>, ";
  const std::string kafka = "type: kafka, brokers: '<PEER>', topic: t, connect_timeout: 2s, ";
  return {
      {.name = "UrlAndHeaders",
       .peer = Peer::http,
       .cluster = "nodes: 'http://ann:<SECRET>@<PEER>', headers: {A: '${ANY}'}, "
                  "header_variables: {B: ANY}, header_files: {C: <FILE>}",
       .load_flags = {"--url=http://ann:<SECRET>@<PEER>", "--header=A: <SECRET>",
                      "--header-env=B=ANY", "--header-file=C=<FILE>"}},
      {.name = "Password",
       .peer = Peer::http,
       .cluster = at_peer + "user: ann, password: <SECRET>",
       .variables = {{"FRESHET_PASSWORD", "<SECRET>"}},
       .load_flags = {"--url=<PEER>", "--user=ann"}},
      {.name = "ApiKey",
       .peer = Peer::http,
       .cluster = at_peer + "api_key: 'ann:${ANY}'",
       .variables = {{"FRESHET_API_KEY", "<SECRET>"}},
       .load_flags = {"--url=<PEER>"}},
      {.name = "Token",
       .peer = Peer::http,
       .cluster = at_peer + "headers: {Authorization: Bearer <SECRET>}",
       .load_flags = {"--url=<PEER>", "--token-file=<FILE>"}},
      {.name = "AwsKeys",
       .peer = Peer::http,
       .cluster = at_peer + "aws_region: eu-west-1",
       .variables = {{"AWS_ACCESS_KEY_ID", "AKIDEXAMPLE"},
                     {"AWS_SECRET_ACCESS_KEY", "<SECRET>"},
                     {"AWS_SESSION_TOKEN", "<SECRET>"}},
       .load_flags = {"--url=<PEER>", "--aws-region=eu-west-1"}},
      {.name = "TlsKeyPassword",
       .peer = Peer::https,
       .cluster = "nodes: 'https://<PEER>', " + tls + "key_password: <SECRET>",
       .variables = {{"FRESHET_KEY_PASSWORD", "<SECRET>"}},
       .load_flags = {"--url=https://<PEER>", "--ca-file=<CA>", "--cert-file=<CERTIFICATE>",
                      "--key-file=<KEY>"}},
      {.name = "FeedUrl",
       .peer = Peer::http,
       .source = feed + "url: 'http://ann:<SECRET>@<PEER>/feed/<SECRET>?key=${ANY}'"},
      {.name = "FeedToken",
       .peer = Peer::http,
       .source = feed + "url: 'http://<PEER>/feed', token: <SECRET>, headers: {A: <SECRET>}"},
      {.name = "PostgresqlUrl",
       .peer = Peer::postgresql,
       .source = rows + "database: '${DATABASE}'",
       .variables = {{"DATABASE", "postgresql://freshet:<PASSWORD>@<PEER>/postgres"}}},
      {.name = "PostgresqlSettings",
       .peer = Peer::postgresql,
       .source = rows + "database: 'postgresql://<PEER>/postgres?user=freshet&password=<PASSWORD>"
                        "&sslpassword=<SECRET>'"},
      {.name = "MysqlPassword",
       .peer = Peer::mysql,
       .source = rows + "database: 'mysql://freshet:<SECRET>@<PEER>/mysql', password: <PASSWORD>"},
      {.name = "AmqpUrl",
       .peer = Peer::amqp,
       .sink = "type: amqp, url: 'amqp://freshet:<PASSWORD>@<PEER>', queue: <INDEX>"},
      {.name = "AmqpPassword",
       .peer = Peer::amqp,
       .source = "type: amqp, url: 'amqp://<PEER>', queue: <INDEX>, user: freshet",
       .variables = {{"FRESHET_BROKER_PASSWORD", "<PASSWORD>"}}},
      {.name = "KafkaProperties",
       .peer = Peer::kafka,
       .sink = kafka + "properties: {ssl.keystore.password: <SECRET>, debug: 'conf,security'}"},

      {.name = "KafkaLogin",
       .sink = kafka + "user: ann, password: <SECRET>, properties: {debug: 'conf,security'}",
       .shows = "sasl_plaintext://"},
      {.name = "KafkaLoginBeyondLoopback",
       .sink = "type: kafka, brokers: '<FAR_PEER>', topic: t, connect_timeout: 2s, user: ann, "
               "password: <SECRET>",
       .shows = "sasl_ssl://"},
      {.name = "KafkaKeyPassword",
       .sink = kafka + tls + "key_password: <SECRET>",
       .shows = "ssl.key"},
      {.name = "KafkaUrl",
       .sink = "type: kafka, brokers: 'ann:<SECRET>@<PEER>', topic: t",
       .shows = "HOST:PORT"},
      {.name = "AmqpKeyPassword",
       .sink = "type: amqp, url: 'amqps://<PEER>', queue: q, " + tls + "key_password: <SECRET>",
       .shows = "key"},
      {.name = "AmqpUrlWithASlash",
       .sink = "type: amqp, url: 'amqp://ann:a/<SECRET>@<PEER>', queue: q",
       .shows = "percent-encoded"},
      {.name = "ShellChild",
       .transforms = "{type: shell, command: [sh, -c, 'env > seen; head -n 1 >> seen']}",
       .variables = {{"AWS_SECRET_ACCESS_KEY", "<SECRET>"}, {"PGPASSWORD", "<SECRET>"}},
       .shows = "PATH="},
      {.name = "DatabaseKeywords",
       .source = rows + "database: 'host=localhost password=<SECRET>'",
       .shows = "must start with"},
      {.name = "DatabaseSettingsWithoutTheirMark",
       .source = rows + "database: 'mysql://<PEER>/shop;password=<SECRET>'",
       .shows = "after a ?"},
      {.name = "DatabaseUrlWithASlash",
       .source = rows + "database: 'postgresql://ann:a/<SECRET>@<PEER>/shop'",
       .shows = "ambiguous"},
      {.name = "FeedUrlWithASpace",
       .source = feed + "url: 'http://<PEER>/a b?key=<SECRET>'",
       .shows = "malformed"},
      {.name = "KeyWithoutItsColon", .cluster = "user: ann, password <SECRET>", .shows = "colon"},
      {.name = "KeyWithoutItsSpace", .cluster = "user: ann, password:<SECRET>", .shows = "colon"},
      {.name = "PasswordWithAComma",
       .cluster = "user: ann, password: a,<SECRET>",
       .shows = "quotes"},
      {.name = "PasswordWithAStar", .cluster = "user: ann, password: *<SECRET>", .shows = "anchor"},
      {.name = "PasswordWithAVariable",
       .cluster = "user: ann, password: '${<SECRET>'",
       .shows = "a variable is written"},
      {.name = "NodeWithASlash",
       .load_flags = {"--url=http://ann:1/<SECRET>@<PEER>"},
       .shows = "@"},
      {.name = "NodeWithoutItsScheme",
       .load_flags = {"--url=<FAR_PEER>", "--token-file=<FILE>"},
       .shows = "in the clear"},
      {.name = "UserWithItsPassword",
       .load_flags = {"--url=<PEER>", "--user=ann:<SECRET>"},
       .shows = "only the name"},
      {.name = "UnknownFlag", .load_flags = {"--password=<SECRET>"}, .shows = "no flag"},
      {.name = "ValueOfAnUnknownFlag", .load_flags = {"--api-key", "<SECRET>"}, .shows = "no flag"},
      {.name = "HeaderWithoutItsName", .load_flags = {"--header=<SECRET>"}, .shows = "malformed"},
      {.name = "UrlAsAFile",
       .load_flags = {"--url=<SERVER>", "http://ann:<SECRET>@<PEER>/in.ndjson"},
       .shows = "URL"},
  };
}

/// An error that quotes the request, and also the secret as a server that has decoded it may.
fault::Answer echo(const HttpRequest& request, int status) {
  std::string text{secret};
  for (const auto& [name, value] : request.headers) {
    if (name == "Authorization") text += ' ' + value;
  }
  return fault::server_error(status, "security_exception", text);
}

class Secrets : public CommandTest, public ::testing::WithParamInterface<Place> {
 protected:
  Secrets() {
    values_ = {{"<SECRET>", std::string{secret}},
               {"<FILE>", inputs_.write("secret", secret)},
               {"<INPUT>", inputs_.write("in.ndjson", "{\"n\":1}\n{\"n\":\"x\"}\n{broken\n")},
               {"<SERVER>", url},
               {"<INDEX>", index},
               {"<FAR_PEER>", std::format("127.1:{}", closed_.number())}};
    refuse();
    vanish();
  }

  void accept() {
    index = values_["<INDEX>"] = make_index();
    use_key(std::string{secret});
    values_["<PEER>"] = proxy_.address();
    proxy_.set_script([failed = false](const HttpRequest& request) mutable -> Fault {
      if (request.path().starts_with("/feed")) {
        return fault::Answer{.body = R"({"until":"1","items":[{"id":1,"n":"x"}]})"};
      }
      if (request.is_bulk() && !std::exchange(failed, true)) return echo(request, 503);
      return fault::Pass{};
    });
    switch (GetParam().peer) {
      case Peer::https:
        values_["<PEER>"] = std::format(
            "127.0.0.1:{}", nginx_.emplace(url, "", authority_->issue("IP:127.0.0.1")).port());
        break;
      case Peer::postgresql:
        return log_in_as("FRESHET_TEST_POSTGRESQL");
      case Peer::mysql:
        return log_in_as("FRESHET_TEST_MYSQL");
      case Peer::amqp:
        return log_in_as("FRESHET_TEST_AMQP");
      case Peer::kafka:
        kafka_.emplace().create_topic("t", 1);
        values_["<PEER>"] = kafka_->brokers();
        break;
      default:
        break;
    }
  }
  void refuse() {
    values_["<PASSWORD>"] = secret;
    use_key("another password");
    proxy_.set_script([](const HttpRequest& request) -> Fault { return echo(request, 401); });
    if (kafka_) kafka_->hide_topic("t");
  }
  void vanish() { values_["<PEER>"] = closed_.address(); }

  /// Each command that the place is for must end with a status that `expected` matches.
  void try_commands(const auto& expected) {
    const Place& place = GetParam();
    if (!place.load_flags.empty()) {
      Words load{"load", "<INPUT>", "--index=<INDEX>", "--log-format=json"};
      load.append_range(place.load_flags);
      EXPECT_THAT(finish(start(load)), expected) << outputs["stderr"];
      if (place.peer == Peer::nobody) return;
    }
    finish(start({"check", write_pipeline(), "--preview=1"}));
    EXPECT_THAT(finish(start({"run", write_pipeline(), "--once"})), expected) << outputs["stderr"];
  }

  /// Runs it as a worker with a status page, which take the secret as their key and their token.
  void watch_a_run() {
    const ReservedPort status;
    const ReservedPort link;
    ChildProcess run = start({"run", write_pipeline(), "--status=" + status.address(), "--worker=0",
                              "--workers=" + link.address(), "--log-format=json"});
    const auto page = [&](const std::string& path) {
      return outputs[path] =
                 http_call(status.url(),
                           {.target = path,
                            .headers = {{"Authorization", std::format("Bearer {}", secret)}}})
                     .body;
    };
    EXPECT_TRUE(eventually([&] {
      return is_listening(status.number()) &&
             (page("/api/status").contains(R"("reason":)") || is_silent_source()) &&
             !page("/readyz").contains("starting");
    })) << run.err();
    for (const char* const path : {"/", "/api/status", "/metrics"}) page(path);
    run.signal(SIGTERM);
    EXPECT_THAT(finish(std::move(run)), AnyOf(0, 3)) << outputs["stderr"];
  }

  void retry_letters() {
    std::error_code none;
    for (const fs::path& file :
         fs::directory_iterator{folder / "state/freshet/dead-letters", none}) {
      outputs["dead letters"] += read_file(file);
      finish(start({"retry", file}));
      finish(start({"retry", file, "--through", write_pipeline()}));
    }
  }

  /// Adds what lasts: files, and the documents in the server.
  void collect_the_rest() {
    for (const auto& entry : fs::recursive_directory_iterator{folder.path()}) {
      outputs["file names"] += entry.path();
      if (entry.is_regular_file()) outputs[entry.path()] = read_file(entry.path());
    }
    for (const std::string& name : {index, checkpoints_}) {
      if (server.call("HEAD", "/" + name).status != 200) continue;
      outputs["index " + name] = std::format("{}", server.documents(name));
    }
  }

  std::map<std::string, std::string> outputs;
  /// The secret as it is, as basic authentication sends it, and any real password.
  Words spellings{"violin.maple", to_base64(std::format("ann:{}", secret))};

 private:
  [[nodiscard]] static bool is_silent_source() { return GetParam().source.contains("amqp"); }

  void use_key(const std::string& password) {
    if (!(GetParam().cluster + GetParam().sink).contains("<KEY>")) return;
    if (!authority_) values_["<CA>"] = authority_.emplace().certificate();
    const Authority::Identity identity = authority_->issue("DNS:client", password);
    values_["<CERTIFICATE>"] = identity.certificate;
    values_["<KEY>"] = identity.key;
  }

  /// The variable holds SCHEME://USER:PASSWORD@ADDRESS.
  void log_in_as(const char* variable) {
    const std::string whole = broker_variable(variable);
    const std::size_t at = whole.find('@');
    const std::size_t password = whole.rfind(':', at) + 1;
    spellings.push_back(values_["<PASSWORD>"] = whole.substr(password, at - password));
    values_["<PEER>"] = whole.substr(at + 1);
  }

  [[nodiscard]] std::string filled(std::string text) const {
    for (const auto& [name, value] : values_) {
      for (auto at = text.find(name); at != std::string::npos; at = text.find(name)) {
        text.replace(at, name.size(), value);
      }
    }
    return text;
  }

  std::string write_pipeline() {
    const Place& place = GetParam();
    return inputs_.write(
        "pipeline.yaml",
        filled(std::format("name: test\nelasticsearch: {{checkpoint_index: {}, {}}}\n"
                           "source: {{{}}}\ntransforms: [{}]\nsink: {{{}}}\n",
                           checkpoints_, place.cluster, place.source, place.transforms,
                           place.sink)));
  }

  ChildProcess start(const Words& words) {
    Words command{FRESHET_COMMAND};
    for (const std::string& word : words) command.push_back(filled(word));
    command.append_range(Words{"--json", "--log-level=debug"});
    ProcessOptions settings = options;
    for (const char* const name : {"ANY", "FRESHET_CLUSTER_KEY", "FRESHET_STATUS_TOKEN"}) {
      settings.environment[name] = secret;
    }
    for (const auto& [name, value] : GetParam().variables)
      settings.environment[name] = filled(value);
    return ChildProcess{command, settings};
  }

  int finish(ChildProcess child) {
    const ProcessResult result = child.wait();
    outputs["stdout"] += result.out;
    outputs["stderr"] += result.err;
    return result.status;
  }

  TempDir inputs_;
  std::string checkpoints_ = server.unique_name();
  std::map<std::string, std::string> values_;
  ReservedPort closed_;
  FaultProxy proxy_{url};
  std::optional<Authority> authority_;
  std::optional<Nginx> nginx_;
  std::optional<MockKafka> kafka_;
};

TEST_P(Secrets, ReachNoOutput) {
  if (GetParam().peer != Peer::nobody) {
    accept();
    watch_a_run();
    try_commands(AnyOf(0, 3));
    retry_letters();
    refuse();
    try_commands(AnyOf(1, 2));
    vanish();
  }
  try_commands(AnyOf(1, 2));
  collect_the_rest();

  EXPECT_THAT(std::format("{}", outputs), HasSubstr(GetParam().shows));
  for (const auto& [name, text] : outputs) {
    for (const std::string& spelling : spellings) {
      EXPECT_THAT(text, Not(HasSubstr(spelling))) << "in " << name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(In, Secrets, ::testing::ValuesIn(places()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace freshet::testing
