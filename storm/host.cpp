#include <freshet/storm/host.hpp>

#include <algorithm>
#include <cstdio>
#include <format>
#include <utility>

#include <fcntl.h>

#include <freshet/operators/multilang/protocol/messages.hpp>

namespace freshet::storm {
namespace {

using namespace multilang;
using namespace std::chrono_literals;

constexpr std::size_t backlog_bytes = std::size_t{1} << 20U;
constexpr auto handshake_patience = 60s;
/// Storm replays what is not acked, and a child that lingered would race with its successor.
constexpr std::chrono::milliseconds parting_patience = 5s;

Channel::Options take_standard_streams(Host::Role role, std::size_t max_message_bytes) {
  if (isatty(STDIN_FILENO) == 1) {
    throw ConfigError{
        "this is for Storm to start, and its input is a terminal: name it as the command of a "
        "ShellBolt or ShellSpout"};
  }
  const auto copy = [](int stream) {
    return Descriptor{checked(fcntl(stream, F_DUPFD_CLOEXEC, 3), "take over a standard stream")};
  };
  Channel::Options options{.input = copy(STDIN_FILENO),
                           .output = copy(STDOUT_FILENO),
                           .max_message_bytes = max_message_bytes,
                           .gather = role == Host::Role::bolt ? 1ms : 0ms};
  const Descriptor nothing{checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null")};
  dup2(nothing.get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // Storm reads standard error only after it has written, which it cannot while we are full.
  never_block(STDERR_FILENO);
  // This also sends on what was printed before, and is still in the buffer.
  std::ignore = std::setvbuf(stdout, nullptr, _IONBF, 0);
  return options;
}

Handshake await_handshake(Channel& channel) {
  const auto first = channel.receive_by(Clock::now() + handshake_patience);
  if (first && first->json) return Handshake::read(*first->json);
  throw ConfigError{
      std::format("{}: this is for Storm to start, as the command of a ShellBolt or ShellSpout",
                  first ? std::format("the handshake is not JSON ({})", first->json.error())
                        : "no handshake came on standard input")};
}

}  // namespace

Host::Host(Role role, std::size_t max_message_bytes)
    : channel_{take_standard_streams(role, max_message_bytes)},
      handshake_{await_handshake(channel_)} {
  channel_.send(handshake_.accept());
  if (role == Role::bolt) {
    // Heartbeats queue behind the tuples that a full bolt does not read, so it speaks unasked.
    std::string sync;
    append_command(sync, Command::sync);
    channel_.keep_alive_with(std::move(sync));
  }
  // Storm takes the level apart from the text, and adds a time of its own.
  log::set_format(log::Format::json);
  log::redirect([this](std::string_view line) { forward_log(line); });
}

Host::~Host() {
  log::redirect({});
  log::set_format(earlier_log_format_);
  channel_.await_backlog(0, Clock::now() + parting_patience);
}

void Host::forward_log(std::string_view line) {
  const Json entry = Json::parse(line);
  std::string message;
  append_log(message, log::parse_level(entry["level"].as_text()), entry["message"].as_text());
  if (channel_.backlog() < 4 * backlog_bytes) channel_.send(message);
}

TaskInfo Host::task(const std::filesystem::path& state_dir) const {
  const std::vector<std::int64_t> tasks = handshake_.tasks_of(handshake_.component);
  const std::optional<JsonView> name = handshake_.conf.find("topology.name");
  return {
      .topology = name && name->type() == JsonView::Type::string ? name->as_text() : "storm",
      .component = handshake_.component,
      .index = static_cast<std::size_t>(std::ranges::find(tasks, handshake_.task) - tasks.begin()),
      .parallelism = tasks.size(),
      .state_dir = state_dir};
}

void Host::check_outputs(const Fields& fields, const Streams& streams) const {
  Streams all = streams;
  all.emplace(default_stream, fields);
  for (const auto& [stream, ours] : all) {
    const auto found = handshake_.outputs.find(stream);
    const Fields theirs = found != handshake_.outputs.end() ? found->second : Fields{};
    if (ours.empty() || ours.size() == theirs.size()) continue;
    throw ConfigError{std::format(
        "it emits {} on stream {:?}, but Storm's {:?} declares {} there: declare those fields",
        ours.to_string(), stream, handshake_.component, theirs.to_string())};
  }
}

Report Host::run(const Topology& topology, RunOptions options) {
  const auto request_stop = [this] { leave(); };
  const std::stop_callback when_asked{std::exchange(options.stop, stop_.get_token()), request_stop};
  const std::stop_callback when_gone{channel_.deaf(), request_stop};
  options.drain_deadline = std::min(options.drain_deadline, parting_patience);
  // A run without an end has to tell of its dead letters as it goes.
  options.on_progress = [this, show = std::move(options.on_progress), told = std::uint64_t{0},
                         quiet_until = Clock::time_point{}](const Report& progress) mutable {
    if (show) show(progress);
    const std::uint64_t letters = progress.total("dead_letters");
    if (letters == told || Clock::now() < quiet_until) return;
    report_error(
        std::format("dead letters so far: {}, in {}", letters, progress.dead_letter_file.string()));
    told = letters;
    quiet_until = Clock::now() + 10s;
  };
  Report report = freshet::run(topology, options);
  channel_.on_input({});
  settle(SIZE_MAX, false);
  if (!report.error.empty()) report_error(report.error);
  return report;
}

void Host::report_error(std::string_view error) {
  std::string message;
  append_error(message, error);
  channel_.send(message);
}

void Host::admit(JsonView id) {
  const std::scoped_lock lock{mutex_};
  unsettled_.emplace_back(id.text());
}

void Host::ack(std::size_t count) { settle(count, true); }

void Host::settle(std::size_t count, bool acked) {
  const std::scoped_lock lock{mutex_};
  messages_.clear();
  for (; count > 0 && !unsettled_.empty(); --count, ++settled_, unsettled_.pop_front()) {
    append_command(messages_, acked ? Command::ack : Command::fail,
                   JsonView::trusted(unsettled_.front()));
  }
  channel_.send(messages_);
}

void Host::emit(std::string_view stream, Values values, std::span<const Origin> anchors) {
  channel_.await_backlog(backlog_bytes);
  // Under the lock of acks, since an emit that follows its anchor's ack ends Storm's worker.
  const std::scoped_lock lock{mutex_};
  anchors_.clear();
  bool is_repeat = false;
  for (const Origin& anchor : anchors) {
    if (anchor.source == Origin::no_source) continue;
    if (anchor.sequence < settled_) {
      is_repeat = true;
    } else {
      anchors_.push_back(JsonView::trusted(unsettled_.at(anchor.sequence - settled_)));
    }
  }
  if (is_repeat && anchors_.empty()) return;
  values_.clear();
  append_values(values_, values, Nested::as_text);
  messages_.clear();
  append_emit(messages_, stream, values_, anchors_);
  channel_.send(messages_);
}

}  // namespace freshet::storm
