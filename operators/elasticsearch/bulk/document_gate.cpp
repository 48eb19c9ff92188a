#include <freshet/operators/elasticsearch/bulk/document_gate.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

namespace freshet::elasticsearch {
namespace {

std::size_t bytes_of(const ParkedWrite& parked) {
  constexpr std::size_t nodes = 192;  // in the list, the map and the table
  return sizeof(ParkedWrite) + nodes + parked.text.size();
}

}  // namespace

/// If one write in a request has to be sent again, those after it are too. That gives the right
/// end only if no create or update among them finds the document there, or gone, out of turn.
bool DocumentGate::may_follow(const Document& document, const Write& write) {
  if (write.action == EsAction::create) return document.exists;
  if (document.last == EsAction::create) return false;
  return document.last != EsAction::update || write.action == EsAction::update;
}

std::list<ParkedWrite>& DocumentGate::line_of(const ParkedWrite& parked) {
  bytes_ += bytes_of(parked);
  documents_[parked.write.document].has_line = true;
  return lines_[parked.write.document];
}

void DocumentGate::park(ParkedWrite parked) {
  std::list<ParkedWrite>& line = line_of(parked);
  line.push_back(std::move(parked));
}

void DocumentGate::put_back(std::list<ParkedWrite> writes) {
  while (!writes.empty()) {
    --documents_[writes.back().write.document].admitted;
    std::list<ParkedWrite>& line = line_of(writes.back());
    line.splice(line.begin(), writes, std::prev(writes.end()));
  }
}

void DocumentGate::finish(const Write& write, bool done) {
  const bool applied = done && write.effect == Write::Effect::applied;
  if (applied && history_ != nullptr) history_->confirm(write);
  Document& document = *documents_.find(write.document);
  --document.admitted;
  document.applied = applied;
  document.exists = write.action == EsAction::create && write.routing == 0 &&
                    (applied || write.effect == Write::Effect::conflict);
  reconsider(write.document, document);
}

void DocumentGate::reconsider(const DocumentKey& key, const Document& document) {
  if (document.admitted > 0 || document.holds > 0) return;
  if (document.has_line) {
    ready_.push_back(key);
  } else {
    documents_.erase(key);
  }
}

void DocumentGate::hold(std::vector<DocumentKey> documents, Clock::time_point until) {
  if (documents.empty()) return;
  for (const DocumentKey& key : documents) ++documents_[key].holds;
  holds_.emplace_back(until, std::move(documents));
}

void DocumentGate::release(Outlet& outlet, Clock::time_point now) {
  for (; !holds_.empty() && holds_.front().until <= now; holds_.pop_front()) {
    for (const DocumentKey& key : holds_.front().documents) {
      Document& document = documents_[key];
      --document.holds;
      reconsider(key, document);
    }
  }
  if (all_held_until_ && *all_held_until_ <= now) {
    all_held_until_.reset();
    for (const auto& [key, line] : lines_) ready_.push_back(key);
  }
  for (const DocumentKey& key : ready_) release_line(key, outlet);
  ready_.clear();
}

void DocumentGate::release_line(const DocumentKey& key, Outlet& outlet) {
  const auto found = lines_.find(key);
  if (found == lines_.end()) return;
  std::list<ParkedWrite>& line = found->second;
  Document& document = documents_[key];
  if (!line.empty() && line.front().covered) {
    if (document.admitted > 0) return;
    uncover(line, document.applied, outlet);
  }
  if (cover(line, document, outlet)) return;
  for (auto parked = line.begin(); parked != line.end();) {
    if (history_ != nullptr && history_->superseded(parked->write)) {
      outlet.skip(parked->write);
    } else if (const auto batch = outlet.batch_for(*parked);
               !may_join(document, parked->write, batch)) {
      break;
    } else if (enter(document, parked->write, batch)) {
      outlet.send(*parked);
    } else {
      ++parked;  // it was overtaken, and waits to learn how the later write fares
      continue;
    }
    bytes_ -= bytes_of(*parked);
    parked = line.erase(parked);
  }
  if (!line.empty()) return;
  lines_.erase(found);
  document.has_line = false;
  reconsider(key, document);
}

void DocumentGate::uncover(std::list<ParkedWrite>& line, bool applied, Outlet& outlet) {
  for (auto parked = line.begin(); parked != line.end() && parked->covered;) {
    if (applied) {
      outlet.skip_covered(parked->write);
      bytes_ -= bytes_of(*parked);
      parked = line.erase(parked);
    } else {
      // Trying the next to last would cost a round trip for each that the server refuses.
      parked->covered = parked->write.plain = false;
      ++parked;
    }
  }
}

bool DocumentGate::cover(std::list<ParkedWrite>& line, Document& document, Outlet& outlet) {
  if (line.size() < 2 || document.admitted > 0) return false;
  ParkedWrite& last = line.back();
  const auto is_like_last = [&](const ParkedWrite& parked) {
    return parked.write.replaceable() && parked.write.routing == last.write.routing;
  };
  if (!std::ranges::all_of(line, is_like_last)) return false;
  if (history_ != nullptr && history_->superseded(last.write)) return false;
  const std::uint32_t batch = outlet.batch_for(last);
  if (!may_join(document, last.write, batch) || !enter(document, last.write, batch)) return false;
  outlet.send(last);
  bytes_ -= bytes_of(last);
  line.pop_back();
  for (ParkedWrite& parked : line) parked.covered = true;
  return true;
}

void DocumentGate::drop_stale() {
  for (auto& [key, line] : lines_) {
    line.remove_if([this](const ParkedWrite& parked) {
      const bool stale = parked.write.receipt.stale();
      if (stale) bytes_ -= bytes_of(parked);
      return stale;
    });
    if (line.empty()) ready_.push_back(key);
  }
}

std::optional<Clock::time_point> DocumentGate::next_due() const {
  if (all_held_until_ || holds_.empty()) return all_held_until_;
  return holds_.front().until;
}

}  // namespace freshet::elasticsearch
