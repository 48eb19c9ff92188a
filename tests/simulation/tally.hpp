#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace freshet::simulation {

/// What has happened in any number of runs, to show what they have covered.
class Tally {
 public:
  enum class Kind : std::uint8_t {
    seeds,
    clusters,
    streams,
    records,
    dead_letters,
    kills,
    stops,
    freezes,
    takeovers,
    cut_links,
    isolations,
    outages,
    refused_requests,
    dropped_requests,
    lost_replies,
    late_requests,
    doubled_requests,
    operator_faults,
    rewinds,
    failed_runs,
  };
  static constexpr auto names = std::to_array<std::string_view>({"seeds",
                                                                 "jobs on several workers",
                                                                 "transactional jobs",
                                                                 "records",
                                                                 "dead letters",
                                                                 "kills",
                                                                 "stops",
                                                                 "freezes",
                                                                 "takeovers",
                                                                 "cut links",
                                                                 "isolated hosts",
                                                                 "server outages",
                                                                 "refused requests",
                                                                 "dropped requests",
                                                                 "lost replies",
                                                                 "late requests",
                                                                 "doubled requests",
                                                                 "operator faults",
                                                                 "rewinds",
                                                                 "runs that ended with status 1"});

  void add(Kind kind, std::uint64_t amount = 1) { counts_.at(std::to_underlying(kind)) += amount; }
  /// In the order of `names`.
  [[nodiscard]] const auto& counts() const { return counts_; }

 private:
  std::array<std::uint64_t, names.size()> counts_{};
};

}  // namespace freshet::simulation
