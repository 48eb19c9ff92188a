#include <freshet/operators/file/read_job.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::file {

ReadJob::ReadJob(std::vector<InputFile> inputs, const FileOptions& options,
                 const TargetState& target, BlockQueue& queue)
    : inputs_{std::move(inputs)},
      options_{options},
      queue_{queue},
      group_size_{(inputs_.size() + Position::most_groups - 1) / Position::most_groups},
      can_resume_{std::ranges::none_of(inputs_, &InputFile::is_stream)},
      position_{options},
      sent_{target.folder(), options, !target.exists()},
      probe_{options.id_field} {}

void ReadJob::forbid_repeats() {
  forbids_repeats_ = true;
  group_size_ = 1;  // groups shift when files are added
}

void ReadJob::resume_from(const std::string& position) {
  const Json stored = Json::try_parse(position).value_or(Json{});
  if (forbids_repeats_ && !position_.restore_all(stored)) {
    throw changed_options_error();
  }
  for (std::size_t first = 0; first < inputs_.size(); first += group_size_) {
    position_.restore(inputs_[first], stored);
  }
}

void ReadJob::run(const std::stop_token& stop) {
  for (InputFile& input : inputs_) sent_.admit(input, stop);
  for (std::size_t first = 0; first < inputs_.size(); first += group_size_) read_group(first, stop);
  hand_over(probe_.decide(), stop);
}

void ReadJob::read_group(std::size_t first, const std::stop_token& stop) {
  const auto inputs =
      std::span{inputs_}.subspan(first, std::min(group_size_, inputs_.size() - first));
  std::optional<FileGroup> group{std::in_place, inputs, options_, stop};
  if (const std::optional<Mark> mark = position_.find(inputs.front())) {
    log::info("{}: passing over {} records that an earlier run dealt with", inputs.front().name(),
              mark->records);
    if (group->skip_to(*mark)) {
      probe_.settle();
      options_.progress->bytes_resumed += group->bytes_read();
    } else {
      start_again(first);
      group.emplace(inputs, options_, stop);
    }
  }

  std::uint64_t reported = 0;
  const auto report = [&] {
    options_.progress->bytes_read +=
        group->bytes_read() - std::exchange(reported, group->bytes_read());
  };
  while (std::unique_ptr<Block> block = group->read()) {
    const InputFile& input = inputs[group->current()];
    block->file = input.name();
    if (can_resume_) {
      position_.set(inputs.front(), group->mark());
      block->position = position_.to_text();
    }
    sent_.note_sent(input, group->file_mark());
    report();
    hand_over(probe_.pass(std::move(block), input.is_stream()), stop);
  }
  report();
}

void ReadJob::start_again(std::size_t first) {
  if (forbids_repeats_) throw counted_file_error(inputs_[first].name());
  log::warn("{}: the input has changed since, so it is read from its beginning",
            inputs_[first].name());
  // Later files must then be sent again too, or an older write to an id would win over theirs.
  const std::size_t end = options_.id_field.empty() ? first + 1 : inputs_.size();
  for (; first < end; first += group_size_) position_.erase(inputs_[first]);
}

void ReadJob::hand_over(IdProbe::Blocks blocks, const std::stop_token& stop) {
  for (std::unique_ptr<Block>& block : blocks) queue_.push(std::move(block), stop);
}

}  // namespace freshet::file
