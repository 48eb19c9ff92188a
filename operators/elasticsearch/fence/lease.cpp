#include <freshet/operators/elasticsearch/fence/lease.hpp>

#include <algorithm>
#include <format>
#include <utility>
#include <vector>

#include <sys/stat.h>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/operators/elasticsearch/fence/boot_clock.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/origin.hpp>
#include <freshet/topology/sleep.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet::elasticsearch {
namespace {

using std::chrono::milliseconds;

/// Stands for the holders under an earlier layout.
constexpr const char* replaced = "replaced";

}  // namespace

/// A name for each worker, or empty text where the last holder has released it.
struct Lease::Holders {
  std::string layout;
  std::vector<std::string> names;

  static Holders in(const std::optional<Json>& state) {
    if (!state) return {};
    require_known_format(*state, "a fence");
    Holders holders{.layout = (*state)["layout"].as_text()};
    for (const JsonView name : (*state)["holders"].elements()) {
      holders.names.push_back(name.as_text());
    }
    return holders;
  }

  [[nodiscard]] Json to_json() const {
    JsonArray listed;
    for (const std::string& name : names) listed.add(name);
    return Json{
        JsonObject{}.add("version", stored_format).add("layout", layout).add("holders", listed)};
  }

  [[nodiscard]] bool fit(const TakeoverOptions& options) const {
    return layout == options.layout && names.size() == options.workers;
  }
};

Lease::Lease(EsConfig config, TakeoverOptions options)
    : config_{std::move(config)}, options_{std::move(options)}, key_{"fence " + options_.key} {
  if (options_.worker >= options_.workers) throw ConfigError{"worker must be below workers"};
}

/// The name is that of a locked file, so a process that gets the same one has outlived its bearer.
void Lease::choose_name() {
  name_ = RecordKey::random().hex();
  if (options_.state_dir.empty()) return;
  const std::string file = state_file_name(std::format("{} {}", options_.key, options_.worker));
  const StateFile& lock = lock_.emplace(options_.state_dir / "fences" / file);
  const std::string boot = read_state_file("/proc/sys/kernel/random/boot_id").value_or("");
  struct stat status{};
  if (boot.empty() || !lock_->try_lock() || ::stat(lock.path().c_str(), &status) != 0) return;
  name_ = std::format("{:016x}-{}-{}", Value{boot}.hash(), status.st_dev, status.st_ino);
}

void Lease::acquire(milliseconds grace_period, const std::stop_token& stop) {
  const std::scoped_lock lock{acquiring_};
  if (acquired_) return;
  if (name_.empty()) choose_name();
  CheckpointIndex index{config_, {.index = options_.checkpoint_index, .stop = stop}};
  const auto patiently = [&](const auto& step) {
    while (true) {
      try {
        return step();
      } catch (const Unavailable& error) {
        log::warn("waiting to take over {}: {}", options_.key, error.what());
        if (!sleep_for(std::chrono::seconds{1}, stop)) throw;
      }
    }
  };
  if (patiently([&] { return claim(index); })) {
    const milliseconds wait = options_.term + grace_period;
    log::info("another process may still be writing {}, and is given {} to stop", options_.key,
              wait);
    if (!sleep_for(wait, stop)) throw FatalError{"stopped while taking over"};
    lost_ = !patiently([&] { return exchange(index, waiting_name(), name_); });
    check_not_lost();
  }
  acquired_ = true;
}

/// Until its wait is over a holder goes by another name, so that a crash does not cut that short.
bool Lease::claim(CheckpointIndex& index) const {
  const auto is_rival = [&](const std::string& name) { return !name.empty() && name != name_; };
  while (true) {
    CheckpointIndex::Document seen = index.peek(key_);
    Holders holders = Holders::in(seen.state);
    if (!holders.fit(options_)) {
      const char* const earlier = std::ranges::any_of(holders.names, is_rival) ? replaced : "";
      holders = {.layout = options_.layout, .names = {options_.workers, earlier}};
    }
    std::string& entry = holders.names[options_.worker];
    if (entry == name_) return false;
    const bool contested = is_rival(entry);
    entry = contested ? waiting_name() : name_;
    seen.state = holders.to_json();
    if (index.claim(key_, std::move(seen))) return contested;
  }
}

bool Lease::exchange(CheckpointIndex& index, const std::string& from, const std::string& to) const {
  while (true) {
    CheckpointIndex::Document seen = index.peek(key_);
    Holders holders = Holders::in(seen.state);
    if (!holders.fit(options_)) return false;
    std::string& entry = holders.names[options_.worker];
    if (entry != from) return entry == to;
    entry = to;
    seen.state = holders.to_json();
    if (index.claim(key_, std::move(seen))) return true;
  }
}

void Lease::release() {
  const std::scoped_lock lock{acquiring_};
  if (!std::exchange(acquired_, false) || lost_) return;
  valid_until_ = milliseconds{};
  try {
    CheckpointIndex index{config_, {.index = options_.checkpoint_index, .deadline = options_.term}};
    exchange(index, name_, "");
  } catch (const std::exception& error) {
    log::debug("the fence of {} is not released: {}", options_.key, error.what());
  }
}

EsRequest Lease::look() const {
  return {.path = checkpoint_path(options_.checkpoint_index, key_), .timeout = options_.term};
}

std::expected<void, std::string> Lease::renew(milliseconds asked, const EsResult& answer) {
  if (!answer) return std::unexpected{answer.error().message};
  // Nobody has claimed a fence that is missing. That its index is gone is the source's concern.
  if (answer->status != 404) {
    if (!answer->ok()) return std::unexpected{describe(*answer)};
    try {
      const std::string state = find_text(Json::parse(answer->body), "_source.state");
      if (!state.empty()) {
        const Holders holders = Holders::in(Json::parse(state));
        if (!holders.fit(options_) || holders.names[options_.worker] != name_) lost_ = true;
      }
    } catch (const FatalError&) {
      lost_ = true;  // to a later release
    } catch (const BadRecord& error) {
      return std::unexpected{error.what()};
    }
  }
  valid_until_ = std::max(valid_until_.load(), asked + options_.term);
  if (is_valid()) return {};
  return std::unexpected{lost_ ? "another process has taken over" : "the answer came too late"};
}

bool Lease::is_valid() const { return !lost_ && since_boot() < valid_until_.load(); }

bool Lease::wants_renewal() const {
  return valid_until_.load() - since_boot() < options_.term * 2 / 3;
}

void Lease::check_not_lost() const {
  if (!lost_) return;
  throw FatalError{
      std::format("another process has taken over {}, so this one stops", options_.key)};
}

}  // namespace freshet::elasticsearch
