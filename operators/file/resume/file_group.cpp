#include <freshet/operators/file/resume/file_group.hpp>

namespace freshet::file {

bool FileGroup::skip_to(const Mark& mark) {
  while (this->mark().records < mark.records && open()) {
    reader_->skip(mark.records - this->mark().records);
    if (this->mark().records < mark.records) finish_input();
  }
  return this->mark() == mark;
}

std::unique_ptr<Block> FileGroup::read() {
  for (; open(); finish_input()) {
    if (auto block = reader_->read()) return block;
  }
  return nullptr;
}

Mark FileGroup::mark() const {
  const Mark last = file_mark();
  if (last.records == 0) return finished_;
  if (finished_.records == 0) return last;
  return {.records = finished_.records + last.records, .key = chained(finished_.key, last.key)};
}

bool FileGroup::open() {
  if (!reader_ && current_ < inputs_.size()) reader_.emplace(inputs_[current_], options_, stop_);
  return reader_.has_value();
}

void FileGroup::finish_input() {
  finished_ = mark();
  finished_bytes_ = bytes_read();
  reader_.reset();
  ++current_;
}

}  // namespace freshet::file
