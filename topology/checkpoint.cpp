#include <freshet/topology/checkpoint.hpp>

#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {
namespace {
constexpr std::int64_t format_version = 1;
}  // namespace

Checkpoint::Checkpoint(std::shared_ptr<CheckpointStore> store, std::string key,
                       std::function<std::uint64_t()> emitted)
    : store_{std::move(store)}, key_{std::move(key)}, emitted_{std::move(emitted)} {
  const std::optional<Json> state = store_->load(key_);
  if (!state) return;
  if (const std::int64_t version = (*state)["version"].as_integer(); version > format_version) {
    throw FatalError{std::format(
        "the checkpoint of {} has format {}, but this release reads only up to {}: upgrade Freshet",
        key_, version, format_version)};
  }
  position_ = (*state)["position"].as_text();
  if (const auto letters = state->find("dead_letters")) {
    earlier_dead_letters_ = static_cast<std::uint64_t>(letters->as_integer());
  }
}

Checkpoint Checkpoint::of_stream(std::optional<std::string> position,
                                 std::function<std::uint64_t()> emitted) {
  Checkpoint checkpoint;
  checkpoint.position_ = std::move(position);
  checkpoint.emitted_ = std::move(emitted);
  return checkpoint;
}

void Checkpoint::mark(std::string position) {
  const std::uint64_t records = emitted_();
  if (!marks_.empty() && marks_.back().records == records) marks_.pop_back();
  marks_.push_back({.records = records, .position = std::move(position)});
}

void Checkpoint::advance(std::uint64_t prefix, std::uint64_t dead_letters) {
  for (; !marks_.empty() && marks_.front().records <= prefix; marks_.pop_front()) {
    unsaved_ = unsaved_ || position_ != marks_.front().position;
    position_ = std::move(marks_.front().position);
    dead_letters_ = dead_letters;
  }
}

void Checkpoint::save() {
  if (!unsaved_ || !position_) return;
  JsonObject state;
  state.add("version", format_version).add("position", *position_);
  // A job that is finished by a later run must still be able to say that it has dead letters.
  if (const std::uint64_t letters = earlier_dead_letters_ + dead_letters_; letters > 0) {
    state.add("dead_letters", letters);
  }
  store_->save(key_, state);
  unsaved_ = false;
}

void Checkpoint::finish() {
  if (forget_when_finished_) {
    store_->erase(key_);
    position_.reset();
    unsaved_ = false;
    return;
  }
  // This run's report tells of the dead letters so far, so the next one need not.
  unsaved_ = unsaved_ || earlier_dead_letters_ + dead_letters_ > 0;
  earlier_dead_letters_ = dead_letters_ = 0;
  save();
}

}  // namespace freshet
