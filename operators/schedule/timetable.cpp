#include <freshet/operators/schedule/timetable.hpp>

#include <algorithm>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet::schedule {

Timetable::Timetable(const Cron& cron, std::shared_ptr<CheckpointStore> store, std::string key,
                     Time now)
    : cron_{cron}, store_{std::move(store)}, key_{std::move(key)} {
  const std::optional<Json> state = store_->load(key_);
  if (!state) {
    save(now, std::nullopt);
    return;
  }
  const auto time_of = [](JsonView seconds) {
    if (seconds.as_integer() < 0) throw BadRecord{"a time is before 1970"};
    return Time{std::chrono::seconds{seconds.as_integer()}};
  };
  const std::string subject = "the checkpoint of " + key_;
  require_known_format(*state, subject);
  try {
    // A time that is yet to come was read from a wrong clock, and would hold back every run.
    adopt(std::min(time_of((*state)["covered"]), now), state->find("running").transform(time_of));
  } catch (const BadRecord& fault) {
    throw_damaged(subject, fault.what());
  }
}

void Timetable::start(Time now) {
  if (!unfinished_) save(now, std::min(due_, now));
}

void Timetable::finish() { save(covered_, std::nullopt); }

void Timetable::save(Time covered, std::optional<Time> running) {
  JsonObject state;
  state.add("version", stored_format).add("covered", covered.time_since_epoch().count());
  if (running) state.add("running", running->time_since_epoch().count());
  store_->save(key_, state);
  adopt(covered, running);
}

void Timetable::adopt(Time covered, std::optional<Time> running) {
  covered_ = covered;
  unfinished_ = running.has_value();
  due_ = running ? *running : cron_.after(covered);
}

}  // namespace freshet::schedule
