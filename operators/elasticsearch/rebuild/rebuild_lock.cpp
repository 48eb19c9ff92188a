#include <freshet/operators/elasticsearch/rebuild/rebuild_lock.hpp>

#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/rebuild/admin.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet::elasticsearch {
namespace {

using namespace std::chrono_literals;

constexpr auto look_period = 200ms;
constexpr int renewals_per_lease = 16;

std::string key_of(const std::string& alias) { return "rebuild of " + alias; }

[[noreturn]] void refuse(const std::string& alias) {
  throw FatalError{std::format(
      "another rebuild or rollback of {:?} is running: wait for it to end, or stop it", alias)};
}

}  // namespace

RebuildLock::RebuildLock(const EsConfig& cluster, const std::string& alias,
                         const EsRebuildOptions& options)
    : index_{cluster, {.index = options.checkpoint_index}},
      key_{key_of(alias)},
      stop_{options.stop} {
  CheckpointIndex::Document seen = index_.peek(key_);
  if (seen.state) log::info("{:?} is locked; looking for signs of its holder", alias);
  for (const auto end = Clock::now() + options.lease; seen.state && Clock::now() < end;) {
    pause(look_period, stop_);
    CheckpointIndex::Document now = index_.peek(key_);
    if (now.state && now.condition != seen.condition) refuse(alias);
    seen = std::move(now);
  }
  seen.state = note_;
  if (!index_.claim(key_, std::move(seen))) refuse(alias);

  renewer_ = std::jthread{[this, lease = options.lease](const std::stop_token& released) {
    while (sleep_for(lease / renewals_per_lease, released)) {
      try {
        renew();
      } catch (const Unavailable&) {
        continue;
      } catch (const FatalError&) {
        return;  // `confirm` will say so.
      }
    }
  }};
}

RebuildLock::~RebuildLock() {
  renewer_ = {};
  try {
    index_.erase(key_);
  } catch (const std::exception& error) {
    log::debug("the lock is left to expire: {}", error.what());
  }
}

void RebuildLock::confirm() {
  while (true) {
    try {
      return renew();
    } catch (const Unavailable& outage) {
      pause(look_period, stop_);
      log::warn("waiting: {}", outage.what());
    }
  }
}

void RebuildLock::post(Json note) {
  const std::scoped_lock lock{mutex_};
  note_ = std::move(note);
}

Json RebuildLock::await_note(const EsConfig& cluster, const std::string& alias,
                             const EsRebuildOptions& options) {
  CheckpointIndex index{cluster, {.index = options.checkpoint_index, .stop = options.stop}};
  const std::string first = index.peek(key_of(alias)).condition;
  for (Clock::time_point remind_at;; pause(look_period, options.stop)) {
    const CheckpointIndex::Document now = index.peek(key_of(alias));
    if (now.condition != first && now.state && now.state->text() != "{}") return *now.state;
    if (Clock::now() < remind_at) continue;
    log::info("waiting for a rebuild of {:?} to begin", alias);
    remind_at = Clock::now() + 30s;
  }
}

void RebuildLock::renew() {
  const std::scoped_lock lock{mutex_};
  index_.save(key_, note_);
}

}  // namespace freshet::elasticsearch
