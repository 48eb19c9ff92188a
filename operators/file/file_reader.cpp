#include <freshet/operators/file/file_reader.hpp>

#include <format>

#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::file {

FileReader::FileReader(const InputFile& input, const FileOptions& options, std::stop_token stop)
    : input_{input}, options_{options} {
  try {
    open(read_bytes(input.path, std::move(stop), bytes_read_), input.path);
  } catch (const FatalError&) {
    std::rethrow_exception(located(0));
  }
}

FileReader::FileReader(const InputFile& input, const FileOptions& options,
                       std::unique_ptr<ByteSource> bytes, const std::filesystem::path& name)
    : input_{input}, options_{options} {
  try {
    open(std::move(bytes), name);
  } catch (const FatalError&) {
    std::rethrow_exception(located(0));
  }
}

void FileReader::open(std::unique_ptr<ByteSource> bytes, const std::filesystem::path& name) {
  window_ = open_text(std::move(bytes), options_.encoding);
  Format format = open_format(*window_, name, options_);
  splitter_.emplace(std::move(format.syntax), options_.max_record_bytes, format.first_line);
  documents_ = std::move(format.documents);
  key_ = input_.is_stream() ? RecordKey{.high = input_.seed.high}
                            : chained(input_.seed, format.context);
}

std::unique_ptr<Block> FileReader::read(std::size_t most) {
  auto block = std::make_unique<Block>();
  block->records.reserve(last_block_records_ + (last_block_records_ / 8));
  std::size_t size = 0;
  for (RawRecord raw;
       !block->full() && block->records.size() < most && next(raw, block->records.empty());) {
    try {
      const Record record = make_record(raw, *block);
      count(raw);
      // Set in place: copying what was just written in parts would stall the core.
      Record& added = block->records.emplace_back(record);
      added.line = raw.line;
      added.key = {.high = key_.high, .low = key_.low};
      size += raw.bytes.size();
    } catch (const FatalError&) {
      failure_ = located(raw.line);
    }
  }
  if (block->records.empty()) return nullptr;
  last_block_records_ = block->records.size();
  block->share(window_->buffer(), size);
  return block;
}

void FileReader::skip(std::uint64_t records) {
  for (RawRecord raw; records > 0 && next(raw, true); --records) count(raw);
}

/// Only a call that `may_wait` changes the window's buffer, or throws.
bool FileReader::next(RawRecord& raw, bool may_wait) {
  while (!failure_) {
    bool reading = false;
    try {
      if (splitter_->next(*window_, raw)) return true;
      if (!may_wait || window_->ended()) return false;
      reading = true;
      window_->refill();
    } catch (const Starved&) {
      return false;
    } catch (const FatalError&) {
      failure_ = located(reading ? splitter_->line() + count_line_breaks(window_->unread())
                                 : splitter_->record_line());
    }
  }
  if (may_wait) std::rethrow_exception(failure_);
  return false;
}

void FileReader::count(const RawRecord& raw) {
  ++records_;
  last_digest_ = raw.digest.low;
  key_ = input_.is_stream() ? RecordKey{.high = key_.high, .low = records_}
                            : chained(key_, raw.digest);
}

Record FileReader::make_record(const RawRecord& raw, Block& block) {
  if (raw.flaw != Flaw::oversized) return documents_->make(raw, block);
  if (raw.runs_on) {
    throw FatalError{
        "an element of the array runs on past --max-record-size and does not end properly, so the "
        "elements in between cannot be told apart: add the brace or quote that it lacks"};
  }
  return {
      .kind = Record::Kind::oversized,
      .text = block.keep(raw.bytes.substr(0, DeadLetter::truncated_size + 1)),
      .note = block.keep(std::format("the record is longer than {} bytes: raise --max-record-size",
                                     options_.max_record_bytes))};
}

/// The error that is being handled, with its place in front. Line 0 is none.
std::exception_ptr FileReader::located(std::uint64_t line) const {
  const std::string place = line == 0 ? input_.name() : std::format("{}:{}", input_.name(), line);
  try {
    throw;
  } catch (const ConfigError& error) {
    return std::make_exception_ptr(ConfigError{std::format("{}: {}", place, error.what())});
  } catch (const FatalError& error) {
    return std::make_exception_ptr(FatalError{std::format("{}: {}", place, error.what())});
  }
}

}  // namespace freshet::file
