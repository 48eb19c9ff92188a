#include <freshet/operators/elasticsearch/bulk/refresh.hpp>

#include <chrono>
#include <format>

#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet::elasticsearch {
namespace {

/// A request line may have 4096 bytes, and one more name up to 765.
constexpr std::size_t longest_list = 2000;
constexpr std::chrono::seconds timeout{10};
/// By default, an index that is being searched refreshes itself every second, and any other when
/// a search comes.
constexpr std::chrono::milliseconds own_refresh{1200};

std::vector<std::string> lists_of(const std::vector<std::string>& indices) {
  std::vector<std::string> lists;
  for (const std::string& index : indices) {
    if (lists.empty() || lists.back().size() > longest_list) {
      lists.push_back(percent_encode(index));
    } else {
      lists.back() += ',' + percent_encode(index);
    }
  }
  return lists;
}

}  // namespace

void make_searchable(EsTransport& transport, const std::vector<std::string>& indices,
                     const std::stop_token& stop) {
  for (const std::string& list : lists_of(indices)) {
    const EsResult result =
        transport.call({.method = HttpMethod::post,
                        .path = std::format("/{}/_refresh?ignore_unavailable=true", list),
                        .timeout = timeout},
                       stop);
    if (result && result->ok()) continue;
    if (result) {
      log::debug("the server will not refresh ({}), so waiting until it does so itself",
                 describe(*result));
      sleep_for(own_refresh, stop);
    } else if (!stop.stop_requested()) {
      log::warn("all is stored, but may not be searchable yet: {}", result.error().message);
    }
    return;
  }
}

}  // namespace freshet::elasticsearch
