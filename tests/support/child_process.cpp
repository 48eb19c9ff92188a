#include <freshet/tests/support/child_process.hpp>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <future>
#include <mutex>
#include <stdexcept>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <freshet/tests/support/descriptor.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {
namespace {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "pipe2");
  return {.reader = Descriptor{ends[0]}, .writer = Descriptor{ends[1]}};
}

// Unlike a pipe, a file in memory never blocks the child, and needs no thread to drain it.
Descriptor make_capture() {
  Descriptor file{checked(::memfd_create("output", MFD_CLOEXEC), "memfd_create")};
  checked(::fcntl(file.get(), F_SETFL, O_APPEND), "fcntl");
  return file;
}

std::string captured(const Descriptor& file) {
  return read_file("/proc/self/fd/" + std::to_string(file.get()));
}

std::vector<std::string> environment_with(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!options.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : options.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](auto& text) { return text.data(); });
  return pointers;
}

// Returns once the program is running, with `streams` as its standard input, output and error.
pid_t spawn(std::vector<std::string> command, const ProcessOptions& options,
            const std::array<int, 3>& streams) {
  auto environment = environment_with(options);
  const auto argv = c_strings(command);
  const auto envp = c_strings(environment);
  const char* program = command.at(0).c_str();
  auto failure = make_pipe();

  const pid_t pid = checked(::fork(), "fork");
  if (pid == 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A test that was started in the background inherits ignored signals.
    for (const int number : {SIGINT, SIGQUIT, SIGPIPE}) std::ignore = std::signal(number, SIG_DFL);
    for (int target = 0; const int stream : streams) ::dup2(stream, target++);
    ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    if (options.directory.empty() || ::chdir(options.directory.c_str()) == 0) {
      ::execvpe(program, argv.data(), envp.data());
    }
    const int error = errno;
    std::ignore = ::write(failure.writer.get(), &error, sizeof error);
    ::_exit(127);
  }

  failure.writer = {};
  if (int error = 0; ::read(failure.reader.get(), &error, sizeof error) > 0) {
    ::waitpid(pid, nullptr, 0);
    throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
  }
  return pid;
}

// The figure in `rusage` will not do: it starts from the size of the parent.
std::size_t resident_high_water(pid_t pid) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  constexpr std::string_view label = "VmHWM:";
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return std::stoul(line.substr(label.size())) * 1024;
  }
  return 0;
}

// Fails with EPIPE but no signal. Ignoring SIGPIPE outright would hide faults in tested code.
ssize_t write_without_sigpipe(int fd, std::string_view bytes) {
  sigset_t sigpipe;
  sigset_t before;
  ::sigemptyset(&sigpipe);
  ::sigaddset(&sigpipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
  const auto written = ::write(fd, bytes.data(), bytes.size());
  const timespec no_wait{};
  ::sigtimedwait(&sigpipe, nullptr, &no_wait);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return written;
}

}  // namespace

struct ChildProcess::State {
  // Leaves the child a zombie until the end, so that its pid cannot pass to another process.
  void watch(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
      peak_rss = std::max(peak_rss, resident_high_water(pid));
      siginfo_t end{};
      ::waitid(P_PID, static_cast<id_t>(pid), &end, WEXITED | WNOHANG | WNOWAIT);
      if (end.si_pid == pid) {
        status = end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
        changed.notify_all();
        changed.wait(lock, stop, [] { return false; });
      }
      changed.wait_for(lock, stop, std::chrono::milliseconds{5}, [] { return false; });
    }
    ::kill(-pid, SIGKILL);
    ::waitpid(pid, nullptr, 0);
  }

  std::string name;
  pid_t pid = 0;
  Descriptor input;
  Descriptor out = make_capture();
  Descriptor err = make_capture();

  std::mutex mutex;
  std::condition_variable_any changed;
  std::optional<int> status;
  std::size_t peak_rss = 0;
  std::jthread watcher;
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, const ProcessOptions& options)
    : state_(std::make_unique<State>()) {
  auto input = make_pipe();
  checked(::fcntl(input.writer.get(), F_SETFL, O_NONBLOCK), "fcntl");
  state_->name = command.at(0);
  state_->input = std::move(input.writer);

  // The watcher forks, because the parent-death signal comes when the forking thread ends.
  std::promise<void> started;
  auto outcome = started.get_future();
  state_->watcher = std::jthread([&, &state = *state_, started = std::move(started)](
                                     const std::stop_token& stop) mutable {
    try {
      state.pid = spawn(command, options, {input.reader.get(), state.out.get(), state.err.get()});
    } catch (...) {
      started.set_exception(std::current_exception());
      return;
    }
    started.set_value();
    state.watch(stop);
  });
  outcome.get();
}

ChildProcess::ChildProcess(ChildProcess&&) noexcept = default;
ChildProcess& ChildProcess::operator=(ChildProcess&&) noexcept = default;
ChildProcess::~ChildProcess() = default;

bool ChildProcess::write(std::string_view input, std::chrono::milliseconds patience) {
  if (state_->input.get() < 0) throw std::logic_error("write after close_input");
  while (!input.empty()) {
    pollfd room{.fd = state_->input.get(), .events = POLLOUT};
    if (::poll(&room, 1, static_cast<int>(patience.count())) == 0) {
      throw std::runtime_error(state_->name + " stopped reading. It wrote:\n" + err());
    }
    if ((room.revents & POLLERR) != 0) return false;
    if (const auto written = write_without_sigpipe(room.fd, input); written > 0) {
      input.remove_prefix(static_cast<std::size_t>(written));
    }
  }
  return true;
}

void ChildProcess::close_input() { state_->input = {}; }

void ChildProcess::signal(int number) { checked(::kill(state_->pid, number), "kill"); }

ProcessResult ChildProcess::wait(std::chrono::milliseconds patience) {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait_for(lock, patience, [this] { return state_->status.has_value(); });
  const auto status = state_->status;
  if (!status) throw std::runtime_error(state_->name + " did not end in time. It wrote:\n" + err());
  return {.status = *status, .out = out(), .err = err(), .peak_rss_bytes = state_->peak_rss};
}

pid_t ChildProcess::pid() const { return state_->pid; }

bool ChildProcess::running() const {
  const std::scoped_lock lock(state_->mutex);
  return !state_->status;
}

std::string ChildProcess::out() const { return captured(state_->out); }

std::string ChildProcess::err() const { return captured(state_->err); }

std::size_t ChildProcess::peak_rss_bytes() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->peak_rss;
}

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input,
                          const ProcessOptions& options) {
  ChildProcess child(command, options);
  child.write(input);
  child.close_input();
  return child.wait();
}

}  // namespace freshet::testing
