#include <freshet/operators/file/resume/sent_files.hpp>

#include <format>

#include <freshet/operators/file/resume/file_group.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::file {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view path_word = "path ";
constexpr std::string_view name_word = "name ";

RecordKey seed_of(const InputFile& input, bool by_path) {
  return digest_of((by_path ? input.real_path : input.real_path.filename()).native());
}

}  // namespace

ConfigError edited_file_error(std::string_view file, std::uint64_t records,
                              std::string_view target) {
  return ConfigError{std::format(
      "{} has changed within the {} records that were sent to {} before, so its documents "
      "would be doubled: add --append to load it beside them, or load it into an empty index "
      "with --id-field, so that a document is replaced when its record changes",
      file, records, target)};
}

FatalError counted_file_error(std::string_view file) {
  return FatalError{std::format(
      "{} has changed within the records that were counted: restore it, give new records a new "
      "file name, or delete the stream's state to start from the beginning",
      file)};
}

void SentFiles::admit(InputFile& input, const std::stop_token& stop) {
  if (input.is_stream()) return;
  const std::optional<Note> stored = read(input.real_path);
  Note note = stored ? *stored : first_note(input, stop);
  input.seed = seed_of(input, note.by_path);

  if (stored && guards() && note.sent.records > 0 &&
      (target_is_new_ || !starts_with(input, note, stop))) {
    if (!target_is_new_ && !options_.append) {
      throw edited_file_error(input.name(), note.sent.records, options_.target.name);
    }
    note.sent = {};
  }
  if (!stored) write(input.real_path, note);
  admitted_[input.real_path] = note;
}

void SentFiles::note_sent(const InputFile& input, const Mark& mark) {
  if (input.is_stream() || !guards()) return;
  Note& note = admitted_.at(input.real_path);
  if (mark.records <= note.sent.records) return;
  note.sent = mark;
  write(input.real_path, note);
  if (const auto now = std::chrono::steady_clock::now(); now >= sync_at_) {
    StateFile{note_file(input.real_path)}.sync();
    sync_at_ = now + std::chrono::seconds{1};
  }
}

void SentFiles::forget_sent() {
  for (const auto& [path, note] : admitted_) {
    if (note.sent.records > 0) write(path, {.by_path = note.by_path});
  }
}

/// Claims the bare name if it is free, or if its holder is this very file before it was moved.
SentFiles::Note SentFiles::first_note(const InputFile& input, const std::stop_token& stop) {
  if (input.shares_name) return {.by_path = true};
  const fs::path claim = folder_ / "names" / state_file_name(input.real_path.filename().native());
  const fs::path holder = read_state_file(claim).value_or("");
  Note note;
  if (!holder.empty() && holder != input.real_path) {
    std::error_code unreachable;
    note = read(holder).value_or(Note{});
    if (fs::exists(holder, unreachable) || note.sent.records == 0 ||
        !starts_with(input, note, stop)) {
      return {.by_path = true};
    }
    fs::remove(note_file(holder));
  }
  fs::remove(claim);
  StateFile{claim}.append(input.real_path.native());
  return note;
}

bool SentFiles::starts_with(InputFile input, const Note& note, const std::stop_token& stop) const {
  input.seed = seed_of(input, note.by_path);
  return FileGroup{{&input, 1}, options_, stop}.skip_to(note.sent);
}

fs::path SentFiles::note_file(const fs::path& path) const {
  return folder_ / "files" / state_file_name(path.native());
}

/// The last whole line counts.
std::optional<SentFiles::Note> SentFiles::read(const fs::path& path) const {
  const std::string content = read_state_file(note_file(path)).value_or("");
  const std::size_t end = content.rfind('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string_view line = std::string_view{content}.substr(0, end);
  line.remove_prefix(line.rfind('\n') + 1);
  const bool by_path = line.starts_with(path_word);
  if (!by_path && !line.starts_with(name_word)) return std::nullopt;
  return Mark::from_text(line.substr(line.find(' '))).transform([&](const Mark& sent) {
    return Note{.by_path = by_path, .sent = sent};
  });
}

void SentFiles::write(const fs::path& path, const Note& note) {
  StateFile{note_file(path)}.append(
      std::format("{}{}\n", note.by_path ? path_word : name_word, note.sent.to_text()));
}

}  // namespace freshet::file
