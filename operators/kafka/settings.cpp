#include <freshet/operators/kafka/settings.hpp>

#include <algorithm>
#include <array>
#include <format>

#include <freshet/operators/kafka/session.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/loopback.hpp>

namespace freshet::kafka {
namespace {

/// What delivery and security rest on, with librdkafka's other names for the same.
constexpr auto reserved = std::to_array<std::string_view>({
    "acks",
    "allow.auto.create.topics",
    "auto.commit.enable",
    "auto.offset.reset",
    "bootstrap.servers",
    "delivery.report.only.error",
    "delivery.timeout.ms",
    "enable.auto.commit",
    "enable.idempotence",
    "enable.partition.eof",
    "enable.ssl.certificate.verification",
    "group.id",
    "message.timeout.ms",
    "metadata.broker.list",
    "partition.assignment.strategy",
    "request.required.acks",
    "sasl.password",
    "sasl.username",
    "security.protocol",
    "ssl.endpoint.identification.algorithm",
    "statistics.interval.ms",
    "transactional.id",
});

void apply(const Settings& settings, const Properties& properties) {
  for (const auto& [name, value] : properties) {
    // librdkafka's own message would quote the value, which may be a secret.
    std::array<char, 256> ignored{};
    const auto result = rd_kafka_conf_set(settings.get(), name.c_str(), value.c_str(),
                                          ignored.data(), ignored.size());
    if (result == RD_KAFKA_CONF_OK) continue;
    throw ConfigError{std::format(
        "librdkafka {} {:?}: see its CONFIGURATION.md",
        result == RD_KAFKA_CONF_UNKNOWN ? "has no property" : "refuses the value of", name)};
  }
}

Properties defaults_for(Role role) {
  if (role == Role::producer) {
    // The partitioner is that of Java's producers, so that both put a key in the same partition.
    return {{"allow.auto.create.topics", "false"},
            {"enable.idempotence", "true"},
            {"message.timeout.ms", "0"},
            {"partitioner", "murmur2_random"},
            {"queue.buffering.max.messages", "10000000"}};
  }
  // A dead member's partitions move soon, but not before its last requests have landed.
  return {{"enable.auto.commit", "false"},  {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"}, {"check.crcs", "true"},
          {"session.timeout.ms", "10000"},  {"heartbeat.interval.ms", "1000"},
          {"queued.min.messages", "50000"}, {"queued.max.messages.kbytes", "16384"},
          {"fetch.max.bytes", "8388608"}};
}

Properties security_of(const KafkaConfig& config) {
  const TlsOptions& tls = config.tls;
  const bool logs_in = !config.user.empty();
  const bool is_local = std::ranges::all_of(config.brokers, [](std::string_view broker) {
    return is_loopback(broker.substr(0, broker.find(':', broker.rfind(']') + 1)));
  });
  const bool secure = config.use_tls.value_or(logs_in && !is_local) || !tls.ca_file.empty() ||
                      !tls.certificate_file.empty();
  Properties properties{{"security.protocol", std::format("{}{}", logs_in ? "sasl_" : "",
                                                          secure ? "ssl" : "plaintext")}};
  if (secure) properties["ssl.endpoint.identification.algorithm"] = "https";
  if (!tls.ca_file.empty()) properties["ssl.ca.location"] = tls.ca_file;
  if (!tls.certificate_file.empty()) {
    properties["ssl.certificate.location"] = tls.certificate_file;
    properties["ssl.key.location"] = tls.key_file.empty() ? tls.certificate_file : tls.key_file;
    properties["ssl.key.password"] = tls.key_password.reveal();
  }
  if (logs_in) {
    properties["sasl.mechanism"] = config.sasl_mechanism;
    properties["sasl.username"] = config.user;
    properties["sasl.password"] = config.password.reveal();
  }
  return properties;
}

}  // namespace

std::chrono::milliseconds session_timeout(const KafkaConfig& config) {
  Properties properties = config.properties;
  properties.merge(defaults_for(Role::consumer));
  return std::chrono::milliseconds{std::stoll(properties.at("session.timeout.ms"), nullptr, 0)};
}

void check_properties(const Properties& properties) {
  for (const auto& [name, value] : properties) {
    const std::string_view bare = std::string_view{name}.substr(name.starts_with("topic.") ? 6 : 0);
    if (std::ranges::contains(reserved, bare)) {
      throw ConfigError{
          std::format("Freshet sets the Kafka property {:?} itself: remove it", name)};
    }
  }
  apply(Settings{rd_kafka_conf_new()}, properties);
}

Settings settings_for(const KafkaConfig& config, Role role, const Properties& own) {
  config.validate();
  std::string brokers;
  for (const std::string& broker : config.brokers) brokers += broker + ',';
  Settings settings{rd_kafka_conf_new()};
  apply(settings, {{"bootstrap.servers", brokers},
                   {"client.id", "freshet"},
                   {"reconnect.backoff.max.ms", "5000"},
                   {"socket.keepalive.enable", "true"},
                   {"socket.nagle.disable", "true"},
                   {"statistics.interval.ms", "1000"}});
  apply(settings, defaults_for(role));
  apply(settings, config.properties);
  apply(settings, security_of(config));
  apply(settings, own);
  return settings;
}

}  // namespace freshet::kafka
