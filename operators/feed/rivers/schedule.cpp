#include <freshet/operators/feed/rivers/schedule.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <freshet/operators/feed/rivers/definition.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::feed {
namespace {

/// For how long a poll takes up one of the places of `concurrency`.
constexpr std::chrono::seconds turn{1};
constexpr std::size_t troubles_named = 5;

}  // namespace

std::vector<std::string> RiverSchedule::update(const Listing& listing, Clock::time_point asked) {
  listed_ = asked;
  for (const std::string& name : listing | std::views::keys) entries_.try_emplace(name);
  std::vector<std::string> outdated;
  for (auto& [name, entry] : entries_) {
    const auto found = listing.find(name);
    const std::string_view text =
        found == listing.end() ? std::string_view{} : found->second.text();
    if (text == entry.text) continue;
    entry = {.text = std::string{text},
             .running_since = entry.running_since,
             .outdated = entry.running_since.has_value()};
    if (entry.outdated) outdated.push_back(name);
    if (text.empty()) {
      log::info("river {:?} is removed", name);
    } else {
      define(name, entry, found->second, asked);
    }
  }
  std::erase_if(entries_, [](const auto& named) {
    return named.second.text.empty() && !named.second.running_since;
  });
  return outdated;
}

void RiverSchedule::define(const std::string& name, Entry& entry, JsonView document,
                           Clock::time_point now) {
  try {
    entry.river = read_river(name, document, options_);
  } catch (const std::runtime_error& error) {
    entry.trouble = error.what();
    return log::warn("river {:?} is left out: {}", name, entry.trouble);
  }
  if (!entry.river) return log::info("river {:?} is paused", name);
  entry.due = now;
  log::info("river {:?} goes to index {:?}", name, entry.river->index);
}

/// Only a definition that was read after its poll fell due is fresh enough.
bool RiverSchedule::is_ready(const Entry& entry) const {
  return !entry.running_since && entry.due <= listed_;
}

std::vector<River> RiverSchedule::start_due(Clock::time_point now) {
  std::vector<Entry*> ready;
  std::size_t taken = 0;
  for (Entry& entry : entries_ | std::views::values) {
    if (entry.running_since > now - turn) ++taken;
    if (is_ready(entry)) ready.push_back(&entry);
  }
  std::ranges::stable_sort(ready, {}, &Entry::due);
  std::vector<River> started;
  for (Entry* entry : ready) {
    if (taken++ >= options_.concurrency) break;
    entry->running_since = now;
    entry->due = never;
    started.push_back(*entry->river);
  }
  return started;
}

void RiverSchedule::ended(const std::string& name, std::string error, Clock::time_point now) {
  Entry& entry = entries_.at(name);
  entry.running_since.reset();
  if (std::exchange(entry.outdated, false)) return;

  if (error != entry.trouble) {
    error.empty() ? log::info("river {:?} flows again", name)
                  : log::warn("river {:?} failed: {}", name, error);
  }
  entry.trouble = std::move(error);
  if (options_.once) return;
  const Clock::duration every = entry.river->feed.every;
  if (entry.trouble.empty()) entry.retry_pause.reset();
  entry.due = now + (entry.trouble.empty() ? every : std::min(every, entry.retry_pause.next()));
}

Clock::time_point RiverSchedule::next_listing() const {
  if (!listed_) return {};
  if (options_.once) return never;
  Clock::time_point time = *listed_ + options_.refresh;
  for (const Entry& entry : entries_ | std::views::values) {
    if (entry.due > listed_) time = std::min(time, entry.due);
  }
  return time;
}

Clock::time_point RiverSchedule::next_start(Clock::time_point now) const {
  const auto entries = entries_ | std::views::values;
  Clock::time_point time = never;
  if (std::ranges::none_of(entries, [&](const Entry& entry) { return is_ready(entry); }))
    return time;
  for (const Entry& entry : entries) {
    if (entry.running_since > now - turn) time = std::min(time, *entry.running_since + turn);
  }
  return time;
}

bool RiverSchedule::finished() const {
  return options_.once && listed_ &&
         std::ranges::none_of(entries_ | std::views::values, [](const Entry& entry) {
           return entry.running_since || entry.due != never;
         });
}

std::size_t RiverSchedule::active() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      entries_ | std::views::values, [](const Entry& entry) { return entry.river.has_value(); }));
}

std::size_t RiverSchedule::failing() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      entries_ | std::views::values, [](const Entry& entry) { return !entry.trouble.empty(); }));
}

std::string RiverSchedule::troubles() const {
  std::string text;
  std::size_t count = 0;
  for (const auto& [name, entry] : entries_) {
    if (entry.trouble.empty() || ++count > troubles_named) continue;
    text += std::format("{}river {:?}: {}", count > 1 ? "; " : "", name, entry.trouble);
  }
  if (count > troubles_named) text += std::format("; and {} more", count - troubles_named);
  return text;
}

}  // namespace freshet::feed
