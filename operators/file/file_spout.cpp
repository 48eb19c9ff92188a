#include <freshet/operators/file/file_spout.hpp>

#include <algorithm>
#include <format>
#include <map>
#include <thread>

#include <unistd.h>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/operators/file/follow/follow_job.hpp>
#include <freshet/operators/file/read_job.hpp>
#include <freshet/operators/file/text.hpp>
#include <freshet/operators/scalars/readers.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

using file::InputFile;
using file::Record;

bool is_stream(const std::filesystem::path& path) {
  std::error_code missing;
  return path == "-" || std::filesystem::is_other(path, missing);
}

/// A pipe needs no following: it is read until its writer closes it.
bool tracks_files(const FileOptions& options) {
  return !options.patterns.empty() ||
         (options.follow && !std::ranges::all_of(options.paths, is_stream));
}

void validate(const FileOptions& options) {
  if (options.paths.empty() && options.patterns.empty()) {
    throw ConfigError{"name a file to read, or - for standard input"};
  }
  if (options.poll_period <= std::chrono::milliseconds::zero()) {
    throw ConfigError{"the poll period must be at least 1 ms"};
  }
  if (tracks_files(options) && std::ranges::any_of(options.paths, is_stream)) {
    throw ConfigError{"a pipe cannot be read along with patterns or followed files"};
  }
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
  if (!options.locale.empty()) scalars::number_reader(options.locale, ',');
  if (!options.date_format.empty()) scalars::date_reader(options.locale, options.date_format);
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
  explicit Run(SpoutContext& opened)
      : context{opened}, queue{[post = opened.poster()] { post([] {}); }} {}

  /// The target is made by the first write, so an ack is the time to learn its identity.
  void watch_for_target() {
    constexpr std::chrono::milliseconds period{100};
    watch = context.every(period, [this, seen = checkpoint->position()]() mutable {
      if (std::exchange(seen, checkpoint->position()) != checkpoint->position())
        target->look_again();
      if (target->exists()) context.cancel(watch);
    });
  }

  void start_reader(std::function<void(const std::stop_token&)> read) {
    reader = std::jthread{[this, read = std::move(read)](const std::stop_token& stop) {
      std::exception_ptr failure;
      try {
        read(stop);
      } catch (const file::Interrupted&) {
        return;
      } catch (...) {
        failure = std::current_exception();
      }
      queue.finish(failure);
    }};
  }

  void read_listed(const FileOptions& options) {
    job.emplace(std::move(inputs), options, *target, queue);
    if (checkpoint != nullptr) {
      if (checkpoint->forbids_repeats()) job->forbid_repeats();
      if (checkpoint->position()) job->resume_from(*checkpoint->position());
    }
    start_reader([this](const std::stop_token& stop) { job->run(stop); });
    // The progress is that of all tasks, so one of them tells it.
    if (checkpoint != nullptr && context.task().index == 0) show_lag(*options.progress);
  }

  void show_lag(const FileProgress& progress) {
    context.every(std::chrono::milliseconds{500}, [&progress, &lag = context.gauge("lag_bytes")] {
      const std::uint64_t total = progress.bytes_total;
      lag.set(static_cast<double>(total - std::min(progress.bytes_read.load(), total)));
    });
  }

  void read_tracked(const FileOptions& options) {
    options.progress->open_ended = true;
    const file::FollowJob::Setting setting{
        .task = context.task(),
        .folder = target->folder(),
        .position = checkpoint->position(),
        .forbids_repeats = checkpoint->forbids_repeats(),
        .replaces_stubs = !target->keeps_first_write(),
        .on_waiting =
            [this, post = context.poster()](std::string reason) {
              post([this, reason = std::move(reason)] { context.set_waiting(reason); });
            },
        .on_lag = [&lag = context.gauge("lag_bytes")](double bytes) { lag.set(bytes); }};
    start_reader([this, &options, setting](const std::stop_token& stop) {
      file::FollowJob{options, setting, queue, stop}.run();
    });
  }

  SpoutContext& context;
  file::BlockQueue queue;
  std::vector<InputFile> inputs;
  std::optional<file::TargetState> target;
  std::optional<file::ReadJob> job;
  std::map<std::uint64_t, std::string> files;  // by the sequence number of their first record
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
  run_ = std::make_unique<Run>(context);
  if (!tracks_files(options_)) run_->inputs = inputs_of(context.task(), options_);
  try {
    start();
  } catch (const Unavailable& outage) {
    // `next` tries again, since the runtime repeats that call with back-off and shows the reason.
    log::debug("{}", outage.what());
  }
}

void FileSpout::start() {
  if (std::ranges::none_of(run_->inputs, &InputFile::is_stream)) {
    run_->checkpoint = &run_->context.checkpoint();
    if (options_.forget_when_finished) run_->checkpoint->forget_when_finished();
  }
  run_->target.emplace(options_.target, run_->context.task());
  if (run_->checkpoint != nullptr && !run_->target->exists()) run_->watch_for_target();
  if (tracks_files(options_)) {
    run_->read_tracked(options_);
  } else {
    run_->read_listed(options_);
  }
}

Next FileSpout::next(SpoutEmitter& out) {
  if (!run_->target) start();
  const auto [block, finished] = run_->queue.take();
  if (!block) return finished ? Next::finished : Next::asleep;
  // The first record from another file asks for an ack, after which earlier names can go.
  Value message_id;
  if (run_->files.empty() || run_->files.rbegin()->second != block->file) {
    run_->files[out.next_sequence()] = block->file;
    message_id = out.next_sequence();
  }

  const bool has_ids = !options_.id_field.empty();
  for (const Record& record : block->records) {
    if (record.kind == Record::Kind::document) {
      out.emit(
          {JsonView::trusted(record.text), has_ids ? Value{record.note} : Value{}, record.line},
          SpoutEmitOptions{.message_id = std::exchange(message_id, {}), .key = record.key});
      continue;
    }
    DeadLetter letter{.key = record.key,
                      .place = place_of(block->file, record.line),
                      .reason = std::string{record.note}};
    letter.set_original(record.text, record.kind == Record::Kind::oversized);
    out.reject(std::move(letter), std::exchange(message_id, {}));
  }
  if (!block->position.empty()) run_->checkpoint->mark(std::move(block->position));
  return Next::more;
}

void FileSpout::ack(Value message_id) {
  const auto sequence = static_cast<std::uint64_t>(message_id.as_integer());
  run_->files.erase(run_->files.begin(), run_->files.lower_bound(sequence));
}

void FileSpout::describe(const Tuple& record, DeadLetter& letter) const {
  const std::string& file = std::prev(run_->files.upper_bound(record.origin().sequence))->second;
  letter.place = place_of(file, record["line"].as_integer());
  letter.set_original(record["source"].as_json().text());
}

void FileSpout::close() {
  run_->reader = {};
  std::optional<file::TargetState>& target = run_->target;
  if (target && !target->exists() && target->look_again() && !target->exists() && run_->job) {
    run_->job->forget_sent();
  }
}

}  // namespace freshet
