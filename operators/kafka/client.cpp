#include <freshet/operators/kafka/client.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet::kafka {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

/// After these, librdkafka has passed over messages or has stopped for good.
constexpr std::array incurable{RD_KAFKA_RESP_ERR__FATAL,
                               RD_KAFKA_RESP_ERR__BAD_MSG,
                               RD_KAFKA_RESP_ERR__BAD_COMPRESSION,
                               RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED,
                               RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET,
                               RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE};

constexpr std::array refusals{RD_KAFKA_RESP_ERR__AUTHENTICATION,
                              RD_KAFKA_RESP_ERR__SSL,
                              RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT,
                              RD_KAFKA_RESP_ERR_INVALID_GROUP_ID,
                              RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL};

/// Failures to connect come as errors too. One set of properties may serve both kinds of client.
void write_log(const rd_kafka_t* /*handle*/, int level, const char* facility, const char* line) {
  constexpr int warning = 4;
  const bool matters = level <= warning && facility != std::string_view{"FAIL"} &&
                       facility != std::string_view{"CONFWARN"};
  matters ? log::warn("Kafka: {}", line) : log::debug("Kafka: {}", line);
}

std::vector<std::pair<std::string, JsonView>> members_of(JsonView object, std::string_view name) {
  const std::optional<JsonView> member = object.find(name);
  return member ? member->members() : JsonView::trusted("{}").members();
}

/// What librdkafka's statistics show to be missing. A broker that is not needed is not connected.
std::string outage_in(JsonView statistics) {
  bool any_up = false;
  for (const auto& [name, broker] : members_of(statistics, "brokers")) {
    const bool up = broker["state"].as_text() == "UP";
    any_up = any_up || up;
    if (!up && broker["state"].as_text() != "INIT" && !members_of(broker, "toppars").empty()) {
      return std::format("the broker {} does not answer", broker["nodename"].as_text());
    }
  }
  if (!any_up) return "no broker answers";
  for (const auto& [name, topic] : members_of(statistics, "topics")) {
    for (const auto& [number, partition] : members_of(topic, "partitions")) {
      if (number != "-1" && partition["leader"].as_integer() < 0) {
        return std::format("partition {} of {} has no leader", number, name);
      }
    }
  }
  return {};
}

}  // namespace

Client::Client(const KafkaConfig& config, Role role, const Properties& own)
    : name_{config.display()}, connect_timeout_{config.connect_timeout} {
  Settings settings = settings_for(config, role, own);
  rd_kafka_conf_set_log_cb(settings.get(), write_log);
  rd_kafka_conf_set_events(
      settings.get(), RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_STATS |
                          (role == Role::producer ? RD_KAFKA_EVENT_DR : RD_KAFKA_EVENT_REBALANCE));
  std::array<char, 512> error{};
  handle_.reset(rd_kafka_new(role == Role::producer ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER,
                             settings.get(), error.data(), error.size()));
  if (!handle_)
    throw ConfigError{std::format("the settings for {} are wrong: {}", name_, error.data())};
  std::ignore = settings.release();
  if (role == Role::consumer) rd_kafka_poll_set_consumer(handle());
  events_.reset(role == Role::consumer ? rd_kafka_queue_get_consumer(handle())
                                       : rd_kafka_queue_get_main(handle()));
}

std::vector<Partition> Client::await_partitions(const std::vector<std::string>& topics) {
  std::vector<Partition> partitions;
  for (const std::string& topic : topics) partitions.append_range(await_topic(topic));
  return partitions;
}

std::vector<Partition> Client::await_topic(const std::string& topic) {
  const auto deadline = steady_clock::now() + connect_timeout_;
  // librdkafka reports a refusal only between calls, so the first ones are short.
  for (milliseconds limit{100};; limit *= 2) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - steady_clock::now());
    auto partitions = partitions_of(topic, std::clamp(left, milliseconds{1}, limit));
    if (partitions) return *std::move(partitions);
    if (partitions.error() == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
        partitions.error() == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
      throw ConfigError{std::format("{} has no topic {:?}: create it first", name_, topic)};
    }
    if (partitions.error() > 0) {
      note_error(partitions.error(),
                 std::format("{}: {}", topic, rd_kafka_err2str(partitions.error())));
    }
    while (
        next_event(partitions.error() > 0 ? std::min(limit, milliseconds{500}) : milliseconds{})) {
    }
    if (all_brokers_down_ || steady_clock::now() >= deadline) {
      throw Unreachable{std::format("{} cannot be reached: {}", name_,
                                    last_error_.empty() ? "it does not answer" : last_error_)};
    }
  }
}

std::expected<std::vector<Partition>, rd_kafka_resp_err_t> Client::partitions_of(
    const std::string& topic, milliseconds limit) {
  const Topic subject{rd_kafka_topic_new(handle(), topic.c_str(), nullptr)};
  if (!subject) return std::unexpected{RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION};
  const rd_kafka_metadata_t* answer = nullptr;
  const auto error =
      rd_kafka_metadata(handle(), 0, subject.get(), &answer, static_cast<int>(limit.count()));
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return std::unexpected{error};
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata{answer};
  if (metadata->topic_cnt != 1) return std::unexpected{RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART};
  if (metadata->topics->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return std::unexpected{metadata->topics->err};
  }
  std::vector<Partition> partitions;
  partitions.reserve(static_cast<std::size_t>(metadata->topics->partition_cnt));
  for (std::int32_t number = 0; number < metadata->topics->partition_cnt; ++number) {
    partitions.push_back({.topic = topic, .number = number});
  }
  return partitions;
}

Event Client::next_event(milliseconds limit) {
  while (Event event{rd_kafka_queue_poll(events(), static_cast<int>(limit.count()))}) {
    const rd_kafka_event_type_t type = rd_kafka_event_type(event.get());
    if (type == RD_KAFKA_EVENT_STATS) {
      judge_health(rd_kafka_event_stats(event.get()));
    } else if (type == RD_KAFKA_EVENT_ERROR) {
      note_error(rd_kafka_event_error(event.get()), rd_kafka_event_error_string(event.get()));
    } else {
      return event;
    }
    limit = {};
  }
  return nullptr;
}

void Client::note_error(rd_kafka_resp_err_t error, std::string_view detail) {
  if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    all_brokers_down_ = true;
    return;
  }
  // What follows is how long it took, which would make each repetition a new reason.
  last_error_ = detail.substr(0, detail.find(" (after "));
  if (std::ranges::contains(incurable, error)) {
    throw FatalError{std::format("{}: {}", name_, last_error_)};
  }
  if (!has_worked_ && std::ranges::contains(refusals, error)) {
    throw Unreachable{std::format("{} refuses this client: {}", name_, last_error_)};
  }
  if (error > 0 && steady_clock::now() >= quiet_until_) {
    log::warn("{}: {}", name_, last_error_);
    quiet_until_ = steady_clock::now() + std::chrono::seconds{10};
  }
}

void Client::judge_health(std::string_view statistics) {
  const auto parsed = Json::try_parse(statistics);
  const std::string outage = parsed ? outage_in(*parsed) : "";
  if (outage.empty()) {
    last_error_.clear();
    trouble_.clear();
  } else {
    trouble_ =
        std::format("{}: {}{}{}", name_, outage, last_error_.empty() ? "" : "; ", last_error_);
  }
}

}  // namespace freshet::kafka
