#include <freshet/operators/file/file_spout.hpp>

#include <format>
#include <map>
#include <thread>

#include <unistd.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/operators/file/csv/cell_readers.hpp>
#include <freshet/operators/file/read_job.hpp>
#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using file::InputFile;
using file::Record;

void validate(const FileOptions& options) {
  if (options.paths.empty()) throw ConfigError{"name a file to read, or - for standard input"};
  if (options.max_record_bytes == 0 || options.max_record_bytes > std::size_t{1} << 30U) {
    throw ConfigError{"--max-record-size must be between 1 byte and 1 GiB"};
  }
  if (options.header_line == 0) throw ConfigError{"--header-line counts lines from 1"};
  if (const char c = options.delimiter.value_or(',');
      c == '"' || file::is_line_break(c) || static_cast<unsigned char>(c) > 0x7f) {
    throw ConfigError{"--delimiter must be an ASCII character, and not a quote or a line break"};
  }
  // Each of these refuses a name or a pattern that it cannot use.
  file::differs_from_utf8(options.encoding);
  if (!options.locale.empty()) file::number_reader(options.locale, ',');
  if (!options.date_format.empty()) file::date_reader(options.locale, options.date_format);
}

std::vector<InputFile> inputs_of(const TaskInfo& task, const FileOptions& options) {
  std::vector<InputFile> all = file::find_inputs(options.paths);
  std::vector<InputFile> own;
  for (std::size_t at = task.index; at < all.size(); at += task.parallelism) {
    options.progress->bytes_total += all[at].size;
    if (all[at].is_stream()) options.progress->open_ended = true;
    if (all[at].path == "-" && ::isatty(STDIN_FILENO) == 1) {
      log::info("reading what is typed here; end it with Ctrl-D");
    }
    own.push_back(std::move(all[at]));
  }
  return own;
}

std::string place_of(std::string_view file, std::integral auto line) {
  return std::format("{}:{}", file, line);
}

}  // namespace

struct FileSpout::Run {
  Run(SpoutContext& context, const FileOptions& options, const std::vector<InputFile>& inputs)
      : target{options.target, context.task()},
        queue{[post = context.poster()] { post([] {}); }},
        job{inputs, options, target, queue} {
    for (const InputFile& input : inputs) names.push_back(input.name());
  }

  /// The target is made by the first write, so an ack is the time to learn its identity.
  void watch_for_target(SpoutContext& context) {
    constexpr std::chrono::milliseconds period{100};
    watch = context.every(period, [this, &context, seen = checkpoint->position()]() mutable {
      if (std::exchange(seen, checkpoint->position()) != checkpoint->position())
        target.look_again();
      if (target.exists()) context.cancel(watch);
    });
  }

  file::TargetState target;
  file::BlockQueue queue;
  file::ReadJob job;
  std::vector<std::string> names;
  std::map<std::uint64_t, std::size_t> files;  // by the sequence number of their first record
  Checkpoint* checkpoint = nullptr;
  TimerId watch = TimerId::none;
  std::jthread reader;  // last, so that it stops before the rest goes
};

FileSpout::FileSpout(FileOptions options) : options_{std::move(options)} {
  validate(options_);
  if (!options_.progress) options_.progress = std::make_shared<FileProgress>();
}

FileSpout::~FileSpout() = default;

SpoutDeclaration FileSpout::declare() const { return {.fields = {"source", "id", "line"}}; }

void FileSpout::open(SpoutContext& context) {
  run_ = std::make_unique<Run>(context, options_, inputs_of(context.task(), options_));
  if (run_->job.can_resume()) {
    Checkpoint& checkpoint = *(run_->checkpoint = &context.checkpoint());
    if (checkpoint.forbids_repeats()) run_->job.forbid_repeats();
    if (options_.forget_when_finished) checkpoint.forget_when_finished();
    if (!run_->target.exists()) {
      run_->watch_for_target(context);
    } else if (checkpoint.position()) {
      run_->job.resume_from(*checkpoint.position());
    }
  }
  run_->reader = std::jthread{[&job = run_->job](const std::stop_token& stop) { job.run(stop); }};
}

Next FileSpout::next(SpoutEmitter& out) {
  const auto [block, finished] = run_->queue.take();
  if (!block) return finished ? Next::finished : Next::asleep;
  if (run_->files.empty() || run_->files.rbegin()->second != block->file) {
    run_->files.emplace(out.next_sequence(), block->file);
  }

  const bool has_ids = !options_.id_field.empty();
  for (const Record& record : block->records) {
    if (record.kind == Record::Kind::document) {
      out.emit(
          {JsonView::trusted(record.text), has_ids ? Value{record.note} : Value{}, record.line},
          SpoutEmitOptions{.key = record.key});
      continue;
    }
    DeadLetter letter{.key = record.key,
                      .place = place_of(run_->names[block->file], record.line),
                      .reason = std::string{record.note}};
    letter.set_original(record.text, record.kind == Record::Kind::oversized);
    out.reject(std::move(letter));
  }
  if (run_->checkpoint != nullptr) run_->checkpoint->mark(std::move(block->position));
  return Next::more;
}

void FileSpout::describe(const Tuple& record, DeadLetter& letter) const {
  const std::size_t file = std::prev(run_->files.upper_bound(record.origin().sequence))->second;
  letter.place = place_of(run_->names[file], record["line"].as_integer());
  letter.set_original(record["source"].as_json().text());
}

void FileSpout::close() {
  run_->reader = {};
  if (!run_->target.exists() && run_->target.look_again() && !run_->target.exists()) {
    run_->job.forget_sent();
  }
}

}  // namespace freshet
