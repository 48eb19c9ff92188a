#include <freshet/operators/file/follow/turn_log.hpp>

#include <algorithm>
#include <sstream>
#include <utility>

#include <freshet/operators/file/resume/mark.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::file {
namespace {

constexpr std::size_t kept_turns = 50'000;

std::string line_of(const TurnLog::Turn& turn) {
  return Mark{.records = turn.start, .key = turn.seed}.to_text() + '\n';
}

}  // namespace

TurnLog::TurnLog(std::filesystem::path file) : file_{std::move(file)} {
  std::istringstream lines{read_state_file(file_).value_or("")};
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    if (const auto mark = Mark::from_text(line)) {
      turns_.push_back({.start = mark->records, .seed = mark->key});
    }
  }
}

std::deque<TurnLog::Turn> TurnLog::from(std::uint64_t record) const {
  const auto next = std::ranges::upper_bound(turns_, record, {}, &Turn::start);
  if (next == turns_.begin()) return {};
  return {std::prev(next), turns_.end()};
}

void TurnLog::note(const Turn& turn) {
  for (; !turns_.empty() && turns_.back().start >= turn.start; turns_.pop_back()) {
    appendable_ = false;
  }
  if (appendable_ && turns_.back().seed == turn.seed) return;
  turns_.push_back(turn);
  if (std::exchange(appendable_, true) && turns_.size() < 2 * kept_turns) {
    StateFile file{file_};
    file.append(line_of(turn));
    file.sync();
    return;
  }
  while (turns_.size() > kept_turns) turns_.pop_front();
  std::string content;
  for (const Turn& kept : turns_) content += line_of(kept);
  replace_state_file(file_, content);
}

}  // namespace freshet::file
