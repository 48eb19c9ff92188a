#include <freshet/operators/multilang/shell/child.hpp>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/topology/json/json_text.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::multilang {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto exit_patience = 2s;
constexpr std::size_t most_metrics = 100;
constexpr std::size_t longest_quote = 300;
/// More than any window of tuples: only answers to a child that never reads them get this far.
constexpr std::size_t most_unread_bytes = std::size_t{64} << 20U;

fs::path make_pid_dir() {
  std::string name = fs::temp_directory_path() / "freshet-pids-XXXXXX";
  checked(mkdtemp(name.data()) != nullptr ? 0 : -1, "make a temporary directory");
  return name;
}

std::string text_of(JsonView json) {
  const auto text =
      json.type() == JsonView::Type::string ? json_text::unquoted(json.text()) : std::nullopt;
  return text.value_or(std::string{json.text()});
}

/// Returns the last line that is not empty, which in a traceback is the one with the cause.
std::string log_lines(log::Level level, std::string_view name, std::string_view text) {
  std::string_view last;
  for (const auto part : text | std::views::split('\n')) {
    if (part.empty()) continue;
    last = std::string_view{part};
    log::write(level, "{}: {}", std::make_format_args(name, last));
  }
  return log::printable(last.substr(0, longest_quote));
}

std::string quote(std::string_view text) { return log::printable(text.substr(0, 80)); }

}  // namespace

Child::Child(TaskContext& context, const ShellOptions& options, Handshake handshake, Hooks hooks)
    : context_{context},
      options_{options},
      program_{options.find_program()},
      name_{context.task().parallelism == 1
                ? context.task().component
                : std::format("{}[{}]", context.task().component, context.task().index)},
      handshake_{std::move(handshake)},
      hooks_{std::move(hooks)},
      restarts_{context.counter("restarts")} {
  start();
  pulse_timer_ =
      context_.every(Clock::duration{options.timeout} / pulses_per_timeout, [this] { pulse(); });
}

Child::~Child() {
  context_.cancel(pulse_timer_);
  if (process_) {
    process_->ask_to_end();
    process_->end(exit_patience);
  }
  std::error_code ignored;
  fs::remove_all(handshake_.pid_dir, ignored);
}

void Child::start() {
  // Anew for each child, since a host may clear out its temporary folder.
  std::error_code ignored;
  fs::remove_all(std::exchange(handshake_.pid_dir, make_pid_dir()), ignored);
  Process::Pipes pipes = process_.emplace(program_, options_).take_pipes();
  channel_.emplace(Channel::Options{.input = std::move(pipes.output),
                                    .output = std::move(pipes.input),
                                    .max_message_bytes = options_.max_message_bytes,
                                    .errors = std::move(pipes.errors),
                                    .on_error_line = [this](std::string_view line) {
                                      last_words_ = log_lines(log::Level::warn, name_, line);
                                    }});
  channel_->on_input([self = std::weak_ptr{self_}, post = context_.poster()] {
    post([self] {
      if (const auto child = self.lock()) (*child)->hooks_.on_input();
    });
  });
  channel_->send(handshake_.message());
  silent_pulses_ = 0;
}

void Child::after(Clock::duration delay, Callback callback) {
  context_.after(delay, [self = std::weak_ptr{self_}, call = std::move(callback)] mutable {
    if (!self.expired()) call();
  });
}

void Child::pulse() {
  if (!channel_) return;
  const bool owes_an_answer = hooks_.on_pulse() || !ready_;
  silent_pulses_ = owes_an_answer ? silent_pulses_ + 1 : 0;
  const std::chrono::duration<double> limit = ready_ ? options_.timeout : options_.start_timeout;
  if (!channel_ || silent_pulses_ <= limit / options_.timeout * pulses_per_timeout) return;
  const std::string_view rest = channel_->splitter().rest();
  restart(std::format("{} for {:g} s{}", ready_ ? "was silent" : "left the handshake unanswered",
                      limit.count(),
                      rest.empty() ? "" : std::format(R"( after printing "{}")", quote(rest))));
}

std::optional<Message> Child::receive(Clock::time_point deadline) {
  while (channel_) {
    const auto received =
        deadline == Clock::time_point{} ? channel_->receive() : channel_->receive_by(deadline);
    if (!received) {
      if (channel_->splitter().overflowing()) {
        restart(std::format("sent a message of more than {} bytes", options_.max_message_bytes));
      } else if (channel_->ended()) {
        restart_after_exit();
      }
      break;
    }
    silent_pulses_ = 0;
    if (!received->json) {
      restart(std::format(R"(printed "{}", which is no message ({}))", quote(received->text),
                          received->json.error()));
      break;
    }
    try {
      if (const Message message = Message::read(*received->json); !absorb(message)) return message;
    } catch (const BadRecord& error) {
      restart(std::format("sent {}, but {}", quote(received->text), error.what()));
    }
  }
  return std::nullopt;
}

bool Child::absorb(const Message& message) {
  switch (message.command) {
    case Command::log:
      log_lines(message.log_level(), name_, text_of(message.text));
      return true;
    case Command::error:
      last_error_ = log_lines(log::Level::error, name_, text_of(message.text));
      return true;
    case Command::metrics:
      record_metric(message);
      return true;
    case Command::emit:
    case Command::ack:
    case Command::fail:
    case Command::sync:
      if (ready_) return false;
      break;
    default:
      if (ready_) throw BadRecord{"it has no command that a child may send"};
  }
  if (message.pid.is_null()) throw BadRecord{"its pid must come first"};
  ready_ = was_ever_ready_ = true;
  absence_.clear();
  hooks_.on_ready();
  return true;
}

/// Storm's shell metrics are counts: a number adds to one, and null adds 1.
void Child::record_metric(const Message& message) {
  const std::string name = text_of(message.name);
  auto metric = metrics_.find(name);
  if (metric == metrics_.end() && metrics_.size() < most_metrics) {
    std::string counter = "metric_" + name.substr(0, 60);
    std::ranges::replace_if(counter, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    metric = metrics_.emplace(name, &context_.counter(counter)).first;
  }
  const std::string_view amount = message.params.is_null() ? "1" : message.params.text();
  const bool is_count =
      amount.size() < 19 && amount.find_first_not_of("0123456789") == std::string_view::npos;
  if (metric == metrics_.end() || !is_count) {
    return log::debug("{}: metric {} is {:.200}", name_, name, amount);
  }
  metric->second->add(std::stoull(std::string{amount}));
}

void Child::send(std::string_view messages) {
  if (!ready_) return;
  channel_->send(messages);
  if (channel_->backlog() > most_unread_bytes + options_.max_message_bytes) {
    restart("does not read what it is sent");
  }
}

void Child::restart(std::string_view fault) {
  process_->end({});
  replace(fault);
}

void Child::restart_after_exit() {
  const std::string ending = process_->end(exit_patience);
  replace(ending.empty() ? "closed its standard output" : ending);
}

void Child::replace(std::string_view fault) {
  std::string reason = std::format("{} {}", program_.filename().string(), fault);
  process_.reset();
  channel_.reset();
  ready_ = false;
  const std::string said = last_error_.empty() ? last_words_ : last_error_;
  if (!said.empty()) reason += std::format("; it last said: {}", said);
  last_error_.clear();
  last_words_.clear();
  if (!was_ever_ready_) {
    throw FatalError{std::format("the command did not start as a multilang component: {}", reason)};
  }

  const Clock::duration pause = backoff_.next();
  log::warn("{}: {}; restarting it in {} ms", name_, reason, pause / 1ms);
  restarts_.add();
  absence_ = std::format("its child is being restarted: {}", reason);
  after(pause, [this] { start(); });
  hooks_.on_lost(reason);
}

}  // namespace freshet::multilang
