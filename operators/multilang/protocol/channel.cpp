#include <freshet/operators/multilang/protocol/channel.hpp>

#include <array>
#include <csignal>
#include <cstdint>
#include <format>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

namespace freshet::multilang {
namespace {

constexpr std::size_t pipe_bytes = std::size_t{64} * 1024;
constexpr std::size_t read_ahead_bytes = 4 * pipe_bytes;
constexpr std::size_t longest_error_line = 4096;
constexpr std::chrono::milliseconds keep_alive_period{500};

/// Nothing once the pipe is closed.
std::optional<std::string_view> read_some(const Descriptor& pipe, std::string& buffer) {
  const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) return std::string_view{buffer}.substr(0, static_cast<std::size_t>(count));
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return "";
  return std::nullopt;
}

}  // namespace

void never_block(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return;
  if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) return;
  checked(fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK), "set up a pipe");
}

Channel::Channel(Options options)
    : options_{std::move(options)},
      bell_{checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor")},
      splitter_{options_.max_message_bytes},
      scratch_(pipe_bytes, '\0') {
  for (const Descriptor* pipe : {&options_.input, &options_.output, &options_.errors}) {
    never_block(pipe->get());
  }
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

Channel::~Channel() {
  thread_.request_stop();
  ring();
}

std::optional<Channel::Received> Channel::receive() {
  while (true) {
    if (const auto piece = splitter_.next()) {
      if (!piece->oversized) {
        const auto json_of = [](const CheckedJson& whole) { return whole.json; };
        return Received{.text = piece->text,
                        .json = checker_.check(piece->text).transform(json_of)};
      }
      return Received{
          .text = piece->text,
          .json = std::unexpected{std::format("it has more than {} bytes", splitter_.limit())},
          .oversized = true};
    }
    taken_.clear();
    {
      const std::scoped_lock lock{mutex_};
      taken_.swap(incoming_);
      ended_ = taken_.empty() && input_closed_;
    }
    if (taken_.empty()) return std::nullopt;
    if (taken_.size() >= read_ahead_bytes) ring();
    splitter_.add(taken_);
  }
}

std::optional<Channel::Received> Channel::receive_by(Clock::time_point deadline) {
  while (true) {
    if (auto received = receive(); received || ended_) return received;
    std::unique_lock lock{mutex_};
    const auto has_news = [this] { return !incoming_.empty() || input_closed_; };
    if (!changed_.wait_until(lock, deadline, has_news)) return std::nullopt;
  }
}

void Channel::on_input(std::function<void()> wake) {
  const std::scoped_lock lock{mutex_};
  wake_ = std::move(wake);
  if (wake_) wake_();
}

void Channel::send(std::string_view messages) {
  {
    const std::scoped_lock lock{mutex_};
    if (messages.empty() || deaf_.stop_requested()) return;
    backlog_ += messages.size();
    outgoing_ += messages;
    if (outgoing_.size() > messages.size()) return;
  }
  ring();
}

void Channel::keep_alive_with(std::string message) {
  const std::scoped_lock lock{mutex_};
  keep_alive_ = std::move(message);
}

std::size_t Channel::backlog() const {
  const std::scoped_lock lock{mutex_};
  return backlog_;
}

void Channel::await_backlog(std::size_t bytes, Clock::time_point deadline) {
  std::unique_lock lock{mutex_};
  changed_.wait_until(lock, deadline, [&] { return backlog_ <= bytes; });
}

void Channel::ring() const { eventfd_write(bell_.get(), 1); }

void Channel::run(const std::stop_token& stop) {
  // A write to a closed pipe then fails, instead of ending the process.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  while (!stop.stop_requested()) {
    write_output();
    std::unique_lock lock{mutex_};
    const bool has_room = !input_closed_ && incoming_.size() < read_ahead_bytes;
    const std::int16_t output_events = backlog_ > 0 ? POLLOUT : 0;
    lock.unlock();

    std::array<pollfd, 4> watched{{{.fd = bell_.get(), .events = POLLIN},
                                   {.fd = has_room ? options_.input.get() : -1, .events = POLLIN},
                                   {.fd = options_.output.get(), .events = output_events},
                                   {.fd = options_.errors.get(), .events = POLLIN}}};
    poll(watched.data(), watched.size(), keep_alive_period.count() / 2);
    const auto& [bell, input, output, errors] = watched;
    if (eventfd_t rings = 0; bell.revents != 0) eventfd_read(bell_.get(), &rings);
    if (errors.revents != 0) read_errors();
    if ((output.revents & (POLLERR | POLLHUP)) != 0) give_up_output();
    if (input.revents != 0) read_input();
  }
  // A peer's last words say why it ended. A few reads empty the pipe, unless a stray still writes.
  for (int reads = 0; reads < 4 && read_errors();) ++reads;
  if (!error_line_.empty()) options_.on_error_line(error_line_);
}

void Channel::read_input() {
  const std::optional<std::string_view> bytes = read_some(options_.input, scratch_);
  {
    const std::scoped_lock lock{mutex_};
    if (incoming_.empty() && wake_) wake_();
    incoming_ += bytes.value_or("");
    input_closed_ = !bytes;
  }
  changed_.notify_all();
  if (bytes && bytes->size() < pipe_bytes / 2) std::this_thread::sleep_for(options_.gather);
}

void Channel::write_output() {
  if (deaf_.stop_requested()) return;
  if (written_ == writing_.size()) {
    writing_.clear();
    written_ = 0;
    const std::scoped_lock lock{mutex_};
    writing_.swap(outgoing_);
    if (writing_.empty() && Clock::now() - last_write_ >= keep_alive_period) {
      writing_ = keep_alive_;
      backlog_ += writing_.size();
    }
    if (writing_.empty()) return;
  }
  const ssize_t count =
      ::write(options_.output.get(), &writing_[written_], writing_.size() - written_);
  if (count < 0) {
    if (errno != EAGAIN && errno != EINTR) give_up_output();
    return;
  }
  written_ += static_cast<std::size_t>(count);
  last_write_ = Clock::now();
  const std::scoped_lock lock{mutex_};
  backlog_ -= static_cast<std::size_t>(count);
  changed_.notify_all();
}

void Channel::give_up_output() {
  options_.output = {};
  deaf_.request_stop();
  const std::scoped_lock lock{mutex_};
  outgoing_.clear();
  backlog_ = 0;
  changed_.notify_all();
}

bool Channel::read_errors() {
  const std::optional<std::string_view> bytes = read_some(options_.errors, scratch_);
  if (!bytes) options_.errors = {};
  for (const char byte : bytes.value_or("")) {
    if (byte != '\n') error_line_ += byte;
    if (error_line_.empty() || (byte != '\n' && error_line_.size() < longest_error_line)) continue;
    options_.on_error_line(error_line_);
    error_line_.clear();
  }
  return bytes && !bytes->empty();
}

}  // namespace freshet::multilang
