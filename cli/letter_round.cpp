#include <freshet/cli/letter_round.hpp>

#include <format>
#include <iomanip>
#include <utility>

#include <freshet/cli/file_argument.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/value.hpp>

namespace freshet::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t write_bytes = std::size_t{1} << 20U;

bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t\r") == std::string::npos;
}

void check_readable(const std::ifstream& file, const fs::path& path) {
  if (!file.is_open() || file.bad()) {
    throw FatalError{
        std::format("cannot read {}: check its permissions and its disk", path.string())};
  }
}

void check_scratch(const std::fstream& scratch, const fs::path& letters) {
  if (!scratch) {
    throw FatalError{std::format("cannot write beside {}: check its folder's permissions and disk",
                                 letters.string())};
  }
}

}  // namespace

LetterRound::LetterRound(const fs::path& path) {
  refuse_url(path);
  if (!fs::is_regular_file(path)) {
    throw ConfigError{std::format(
        "there is no file {}: name the dead letters of a report, which are removed once delivered",
        path.string())};
  }
  path_ = fs::canonical(path);
  const StateFile lock = StateFile::locked(path_);  // so that no letter is half written
  file_.open(path_, std::ios::binary);
  check_readable(file_, path_);
  size_ = fs::file_size(path_);

  const fs::path scratch = path_.string() + ".retry-reasons";
  fs::remove(scratch);  // what a crash left
  rejections_.open(scratch, std::ios::in | std::ios::out | std::ios::trunc | std::ios::noreplace);
  check_scratch(rejections_, path_);
  fs::remove(scratch);
}

std::optional<LetterRound::Line> LetterRound::next() {
  for (Line line; position_ < size_ && std::getline(file_, line.text);) {
    position_ += line.text.size() + 1;
    line.number = ++lines_read_;
    const std::uint64_t hash = Value{line.text}.hash();
    const std::scoped_lock lock{mutex_};
    if (entries_.size() < line.number) entries_.push_back({.hash = hash});
    const Entry& entry = entries_[line.number - 1];
    if (entry.hash == hash && entry.superseded_by == 0 && !is_blank(line.text)) return line;
  }
  check_readable(file_, path_);
  file_.clear();
  file_.seekg(0);
  position_ = lines_read_ = 0;
  return std::nullopt;
}

void LetterRound::supersede(std::size_t line, std::size_t later) {
  const std::scoped_lock lock{mutex_};
  entries_.at(line - 1).superseded_by = later;
}

void LetterRound::reject(std::size_t line, std::string component, std::string reason) {
  const std::scoped_lock lock{mutex_};
  entries_.at(line - 1).rejection =
      store({.component = std::move(component), .reason = std::move(reason)});
}

std::streamoff LetterRound::store(const Rejection& rejection) {
  const std::streamoff offset = rejections_.seekp(0, std::ios::end).tellp();
  rejections_ << std::quoted(rejection.component) << std::quoted(rejection.reason);
  check_scratch(rejections_, path_);
  return offset;
}

LetterRound::Rejection LetterRound::stored_at(std::streamoff offset) {
  Rejection rejection;
  rejections_.seekg(offset) >> std::quoted(rejection.component) >> std::quoted(rejection.reason);
  check_scratch(rejections_, path_);
  return rejection;
}

void LetterRound::settle(std::size_t line) {
  const std::scoped_lock lock{mutex_};
  entries_.at(line - 1).settled = true;
}

LetterRound::Superseded LetterRound::commit() {
  const std::scoped_lock lock{mutex_};
  const Superseded superseded = settle_superseded();

  const StateFile file_lock = StateFile::locked(path_);
  const fs::path draft_path = path_.string() + ".retry-draft";
  fs::remove(draft_path);  // what a crash left
  StateFile draft{draft_path};
  std::ifstream current{path_, std::ios::binary};
  std::string kept;
  std::size_t number = 0;
  for (std::string text; std::getline(current, text);) {
    if (const auto line = outcome_of({.number = ++number, .text = std::move(text)})) {
      kept.append(*line) += '\n';
    }
    if (kept.size() >= write_bytes) draft.append(std::exchange(kept, {}));
  }
  check_readable(current, path_);
  draft.append(kept);

  if (fs::is_empty(draft_path)) {
    fs::remove(draft_path);
    fs::remove(path_);
  } else {
    draft.sync();
    fs::rename(draft_path, path_);
  }
  return superseded;
}

LetterRound::Superseded LetterRound::settle_superseded() {
  Superseded counts;
  const std::streamoff still_dead =
      store({.component = "retry",
             .reason = "a later letter for the same document is still dead: repair that one, or "
                       "remove it to have this one sent"});
  // Backwards, since the later letter may be superseded in turn.
  for (std::size_t line = entries_.size(); line > 0; --line) {
    Entry& entry = entries_[line - 1];
    if (entry.superseded_by == 0 || !entries_[entry.superseded_by - 1].settled) continue;
    entry.settled = true;
    if (entries_[entry.superseded_by - 1].rejection) {
      entry.rejection = still_dead;
      ++counts.kept;
    } else {
      ++counts.removed;
    }
  }
  return counts;
}

std::optional<std::string> LetterRound::outcome_of(Line line) {
  if (is_blank(line.text)) return std::nullopt;
  if (line.number > entries_.size()) return std::move(line.text);
  const Entry& entry = entries_[line.number - 1];
  if (!entry.settled || entry.hash != Value{line.text}.hash()) return std::move(line.text);
  if (!entry.rejection) return std::nullopt;
  Rejection rejection = stored_at(*entry.rejection);
  try {
    DeadLetter letter = DeadLetter::from_json(line.text);
    letter.component = std::move(rejection.component);
    letter.reason = std::move(rejection.reason);
    return letter.to_json();
  } catch (const BadRecord&) {
    return std::move(line.text);  // torn, or spoilt by an edit
  }
}

}  // namespace freshet::cli
