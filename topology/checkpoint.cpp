#include <freshet/topology/checkpoint.hpp>

#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet {

Checkpoint::Checkpoint(std::shared_ptr<CheckpointStore> store, std::string key,
                       std::function<std::uint64_t()> emitted)
    : store_{std::move(store)}, key_{std::move(key)}, emitted_{std::move(emitted)} {
  const std::optional<Json> state = store_->load(key_);
  if (!state) return;
  const std::string subject = "the checkpoint of " + key_;
  require_known_format(*state, subject);
  try {
    position_ = (*state)["position"].as_text();
    if (const auto letters = state->find("dead_letters")) {
      earlier_dead_letters_ = static_cast<std::uint64_t>(letters->as_integer());
    }
  } catch (const BadRecord& fault) {
    throw_damaged(subject, fault.what());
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
  state.add("version", stored_format).add("position", *position_);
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
