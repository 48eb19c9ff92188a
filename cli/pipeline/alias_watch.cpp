#include <freshet/cli/pipeline/alias_watch.hpp>

#include <utility>

#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet::cli {

AliasWatch::AliasWatch(const EsAlias& alias, Test outdated)
    : alias_{alias}, outdated_{std::move(outdated)}, thread_{[this](const std::stop_token& ended) {
        while (!source_.stop_requested() && sleep_for(std::chrono::milliseconds{500}, ended)) {
          look(ended);
        }
      }} {}

bool AliasWatch::finish() {
  thread_ = {};
  if (!source_.stop_requested()) look({});
  return source_.stop_requested();
}

void AliasWatch::look(const std::stop_token& stop) {
  try {
    if (outdated_(alias_.look(stop))) source_.request_stop();
  } catch (const std::exception& error) {
    // The run's own requests meet the same trouble, and report it.
    log::debug("cannot look at the alias: {}", error.what());
  }
}

}  // namespace freshet::cli
