#include <freshet/operators/elasticsearch/pump/batch.hpp>

#include <algorithm>

namespace freshet::elasticsearch {

void Batch::open(std::uint32_t number, const Route& route) {
  number_ = number;
  route_ = &route;
  if (body_.use_count() != 1) body_ = std::make_shared<std::string>();
  body_->assign(route.head);
  added_ = 0;
  clear();
}

std::size_t Batch::fitting(std::size_t items, std::size_t bytes) const {
  const std::size_t most = std::min(items, items_.size());
  if (body_->size() <= bytes) return most;
  std::size_t size = route_->head.size() + items_.front().size + route_->tail.size();
  std::size_t count = 1;
  for (; count < most; ++count) {
    size += route_->separator.size() + items_[count].size;
    if (size > bytes) break;
  }
  return count;
}

std::shared_ptr<const std::string> Batch::body_of(std::span<const Item> sent) {
  if (sent.size() == added_) return body_;
  auto body = std::make_shared<std::string>(route_->head);
  for (std::size_t at = 0; at < sent.size(); ++at) {
    if (at > 0) *body += route_->separator;
    *body += text(sent[at]);
  }
  *body += route_->tail;
  return body;
}

void Batch::settle(std::size_t sent, Clock::time_point now) {
  conclude(items_, sent, now);
  std::erase_if(items_, [](const Item& item) { return item.finished; });
}

}  // namespace freshet::elasticsearch
