#include <freshet/operators/elasticsearch/client/node_pool.hpp>

#include <algorithm>
#include <utility>

namespace freshet {

using namespace std::chrono_literals;

bool NodePool::Node::mark_failed(Clock::time_point now) {
  const bool was_working = rest_ == 0s;
  if (was_working) rest_ = first_rest;
  back_at_ = now + rest_;
  return was_working;
}

bool NodePool::Node::mark_working() {
  back_at_ = Clock::time_point::min();
  return std::exchange(rest_, 0s) != 0s;
}

NodePool::NodePool(const std::vector<Url>& seeds) {
  for (const Url& url : seeds) seeds_.push_back(std::make_shared<Node>(url));
}

NodePool::NodePtr NodePool::pick(Clock::time_point now, std::span<const NodePtr> tried) {
  NodePtr chosen;
  const auto find_ready = [&](const std::vector<NodePtr>& nodes, std::size_t& next) {
    for (std::size_t step = 0; step < nodes.size(); ++step) {
      const std::size_t position = (next + step) % nodes.size();
      const NodePtr& node = nodes[position];
      if (std::ranges::contains(tried, node)) continue;
      if (!chosen || node->back_at_ < chosen->back_at_) chosen = node;
      if (node->back_at_ <= now) {
        next = position + 1;
        return true;
      }
    }
    return false;
  };
  const bool ready = find_ready(sniffed_, next_sniffed_) || find_ready(seeds_, next_seed_);
  if (ready && chosen->rest_ != 0s) {
    chosen->rest_ = std::min(2 * chosen->rest_, longest_rest);
    chosen->back_at_ = now + chosen->rest_;
  }
  return chosen;
}

void NodePool::set_sniffed(const std::vector<Url>& urls) {
  std::vector<NodePtr> known = std::exchange(sniffed_, {});
  known.append_range(seeds_);
  for (const Url& url : urls) {
    const auto found = std::ranges::find_if(
        known, [&](const NodePtr& node) { return node->url_.origin == url.origin; });
    sniffed_.push_back(found == known.end() ? std::make_shared<Node>(url) : *found);
  }
}

}  // namespace freshet
