#include <freshet/operators/multilang/shell/process.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <format>
#include <thread>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace freshet::multilang {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    reading = Descriptor{ends[0]};
    writing = Descriptor{ends[1]};
  }

  Descriptor reading;
  Descriptor writing;
};

/// What finds and sets up a program. Any other variable may hold a secret, of a name that only its
/// user knows.
bool is_inherited(const std::string& name) {
  constexpr auto patterns = std::to_array<const char*>(
      {"PATH",      "HOME",      "USER",        "LOGNAME",      "TMPDIR",          "TZ",
       "LANG",      "LANGUAGE",  "LC_*",        "XDG_*",        "LD_LIBRARY_PATH", "SSL_CERT_*",
       "PYTHON*",   "PYENV_*",   "VIRTUAL_ENV", "CONDA_PREFIX", "NODE_PATH",       "NODE_ENV",
       "JAVA_HOME", "CLASSPATH", "GEM_HOME",    "GEM_PATH",     "RUBYLIB",         "PERL5LIB"});
  return std::ranges::any_of(
      patterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

std::vector<std::string> variables_for(const ShellOptions& options) {
  std::vector<std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string name{variable.substr(0, variable.find('='))};
    if (!is_inherited(name) || options.environment.contains(name)) continue;
    variables.emplace_back(variable);
  }
  for (const auto& [name, value] : options.environment) {
    variables.push_back(std::format("{}={}", name, value));
  }
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Safe between `fork` and `exec`.
[[noreturn]] void report_failure_to_run() {
  for (const std::string_view text : {"cannot be run: ", strerrordesc_np(errno), "\n"}) {
    std::ignore = ::write(STDERR_FILENO, text.data(), text.size());
  }
  _exit(127);
}

}  // namespace

Process::Process(const std::filesystem::path& program, const ShellOptions& options) {
  std::vector<std::string> words = options.command;
  std::vector<std::string> variables = variables_for(options);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);
  Pipe input;
  Pipe output;
  Pipe errors;
  const pid_t parent = getpid();

  pid_ = checked(fork(), "start a process");
  // Both sides make the group, so that it is there whichever runs first.
  setpgid(pid_, 0);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(127);
    dup2(input.reading.get(), STDIN_FILENO);
    dup2(output.writing.get(), STDOUT_FILENO);
    dup2(errors.writing.get(), STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
      execve(program.c_str(), arguments.data(), environment.data());
    }
    report_failure_to_run();
  }
  pipes_ = {.input = std::move(input.writing),
            .output = std::move(output.reading),
            .errors = std::move(errors.reading)};
}

Process::~Process() {
  if (pid_ != 0) end({});
}

void Process::ask_to_end() const { kill(-pid_, SIGTERM); }

std::string Process::end(Clock::duration patience) {
  const pid_t pid = std::exchange(pid_, 0);
  // It is reaped only after the kill, until when nobody else can get its group's number.
  siginfo_t info{};
  const auto has_ended = [&] {
    return waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
  };
  for (const auto deadline = Clock::now() + patience; !has_ended() && Clock::now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  kill(-pid, SIGKILL);
  kill(pid, SIGKILL);  // in case it has left its group
  while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (info.si_pid == 0) return {};
  if (info.si_code == CLD_EXITED) return std::format("exited with status {}", info.si_status);
  return std::format("was ended by signal {}", info.si_status);
}

}  // namespace freshet::multilang
