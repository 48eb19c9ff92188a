#include <freshet/operators/kafka/turns.hpp>

#include <algorithm>
#include <format>
#include <sstream>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet::kafka {
namespace {

// Both turns and positions are "TOPIC PARTITION OFFSET" over and over. No topic's name has a space.

void append(std::string& text, const Partition& partition, std::int64_t offset) {
  std::format_to(std::back_inserter(text), "{} {} {} ", partition.topic, partition.number, offset);
}

std::deque<Turn> parse(std::string_view text) {
  std::istringstream words{std::string{text}};
  std::deque<Turn> turns;
  for (Turn turn; words >> turn.partition.topic; turns.push_back(turn)) {
    if (words >> turn.partition.number >> turn.end) continue;
    throw FatalError{
        "the stream's progress is not that of a Kafka source: give the pipeline another name and "
        "index"};
  }
  return turns;
}

bool reaches(const Offsets& offsets, const Partition& partition, std::int64_t offset) {
  const auto entry = offsets.find(partition);
  return entry != offsets.end() && entry->second >= offset;
}

}  // namespace

Turns::Turns(std::shared_ptr<CheckpointStore> store, std::string key)
    : store_{std::move(store)}, key_{std::move(key)} {
  const std::optional<Json> state = store_->load(key_);
  if (!state) return;
  const std::string subject = "the checkpoint of " + key_;
  require_known_format(*state, subject);
  try {
    base_ = parse_position((*state)["base"].as_text());
    turns_ = parse((*state)["turns"].as_text());
  } catch (const BadRecord& fault) {
    throw_damaged(subject, fault.what());
  }
}

void Turns::drop_before(const Offsets& position) {
  base_ = position;
  std::erase_if(turns_,
                [&](const Turn& turn) { return reaches(position, turn.partition, turn.end); });
}

void Turns::keep_if_between(const Offsets& position, const Offsets& ends) {
  const auto is_passed = [&](const auto& start) {
    return reaches(position, start.first, start.second);
  };
  const auto exists = [&](const Turn& turn) { return reaches(ends, turn.partition, turn.end); };
  if (!std::ranges::all_of(base_, is_passed) || !std::ranges::all_of(turns_, exists))
    turns_.clear();
  drop_before(position);
}

void Turns::save() {
  std::string text;
  for (const Turn& turn : turns_) append(text, turn.partition, turn.end);
  JsonObject state;
  state.add("version", stored_format).add("base", position_text(base_)).add("turns", text);
  store_->save(key_, state);
}

std::string position_text(const Offsets& offsets) {
  std::string text;
  for (const auto& [partition, offset] : offsets) append(text, partition, offset);
  return text;
}

Offsets parse_position(std::string_view text) {
  Offsets offsets;
  for (const Turn& turn : parse(text)) offsets[turn.partition] = turn.end;
  return offsets;
}

}  // namespace freshet::kafka
