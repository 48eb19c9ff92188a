// Runs a range of seeds, and prints each that fails and what they have covered together.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <format>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <freshet/tests/simulation/simulation.hpp>

namespace freshet::simulation {
namespace {

constexpr std::string_view usage =
    R"(usage: simulate FIRST_SEED [COUNT] [--trace] [--twice] [--stop]
  --trace  prints each job, its faults and its log
  --twice  runs each seed again, and fails it if that run differs
  --stop   ends at the first seed that fails
)";

/// A killed process leaks its memory, so a child runs only this many seeds.
constexpr std::uint64_t seeds_per_child = 100;
/// Of the processor's time for one seed, which ends a loop that never asks for the clock.
constexpr itimerval seed_limit{.it_value = {.tv_sec = 60}};

struct Options {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  bool trace = false;
  bool twice = false;
  bool stop = false;
};

/// In memory that the children share, so that it tells which seed has crashed one.
struct Progress {
  std::uint64_t seed = 0;
  std::uint64_t failures = 0;
  std::uint64_t digest = 0;
  Tally tally;

  void fail(std::string_view fault) {
    std::cout << std::format("seed {}: {}\n", seed, fault);
    ++failures;
  }
  [[nodiscard]] bool is_over(const Options& options) const {
    return seed >= options.end || (options.stop && failures > 0);
  }
};

/// Throws `std::logic_error`.
Options parse(std::span<char*> arguments) {
  Options options;
  std::vector<std::uint64_t> numbers;
  for (const std::string argument : arguments) {
    if (argument == "--trace") {
      options.trace = true;
    } else if (argument == "--twice") {
      options.twice = true;
    } else if (argument == "--stop") {
      options.stop = true;
    } else if (numbers.size() < 2 &&
               argument.find_first_not_of("0123456789") == std::string::npos) {
      numbers.push_back(std::stoull(argument));
    } else {
      throw std::invalid_argument{argument};
    }
  }
  options.first = numbers.at(0);
  options.end = options.first + (numbers.size() > 1 ? numbers[1] : 1);
  return options;
}

[[noreturn]] void run_child(const Options& options, Progress& progress) noexcept {
  for (std::uint64_t left = seeds_per_child; left > 0 && !progress.is_over(options); --left) {
    ::setitimer(ITIMER_VIRTUAL, &seed_limit, nullptr);
    Outcome outcome = simulate(progress.seed, progress.tally, options.trace);
    if (Tally again;
        options.twice && simulate(progress.seed, again, false).digest != outcome.digest) {
      outcome.fault = "a second run went another way";
    }
    if (!outcome.fault.empty()) progress.fail(outcome.fault);
    progress.digest += outcome.digest;
    ++progress.seed;
  }
  ::_exit(0);
}

int run(const Options& options) {
  void* const shared =
      ::mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc{};
  Progress& progress = *new (shared) Progress{.seed = options.first};
  std::cout << std::unitbuf;

  while (!progress.is_over(options)) {
    const pid_t child = ::fork();
    if (child == 0) run_child(options, progress);
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) != child) {
      throw std::system_error{errno, std::generic_category(), "cannot run a child"};
    }
    if (status == 0) continue;
    progress.fail(WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status)) : "it has crashed");
    ++progress.seed;
  }
  for (std::size_t at = 0; at < Tally::names.size(); ++at) {
    std::cout << std::format("{:>10} {}\n", progress.tally.counts().at(at), Tally::names.at(at));
  }
  std::cout << std::format("{:>10} seeds failed; digest {:016x}\n", progress.failures,
                           progress.digest);
  return progress.failures > 0 ? 1 : 0;
}

}  // namespace
}  // namespace freshet::simulation

int main(int argc, char** argv) {
  using namespace freshet::simulation;
  try {
    return run(parse({argv + 1, argv + argc}));
  } catch (const std::logic_error&) {
    std::cerr << usage;
    return 2;
  }
}
