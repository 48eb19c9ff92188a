#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <optional>
#include <unordered_map>
#include <vector>

#include <freshet/operators/elasticsearch/bulk/history.hpp>
#include <freshet/operators/elasticsearch/bulk/write.hpp>
#include <freshet/topology/task_context.hpp>

namespace freshet::elasticsearch {

/// Keeps the writes to each document in order.
///
/// All of a document's unfinished writes that are in a batch are in the same one, which the server
/// applies in order. Any others wait in the document's line, and leave it together. If
/// each of those replaces the whole document, only the last is sent. The others stay, covered by
/// it, until it is applied, and are sent after all if it is not.
class DocumentGate {
 public:
  /// Where writes go from a line.
  class Outlet {
   public:
    virtual ~Outlet() = default;
    /// The number of the batch that `send` would put it in.
    virtual std::uint32_t batch_for(const ParkedWrite& parked) = 0;
    virtual void send(ParkedWrite& parked) = 0;
    virtual void skip(Write& write) = 0;
    /// As `skip`, for a write that was never sent.
    virtual void skip_covered(Write& write) = 0;
  };

  /// Without a history, writes are taken to arrive in order.
  explicit DocumentGate(History* history) : history_{history} {}

  void prefetch(const Write& write) const { documents_.prefetch(write.document); }

  /// Lets a write that has just arrived into `batch`, if it may go now. If not, `park` it.
  [[nodiscard]] bool admit(const Write& write, std::uint32_t batch) {
    Document& document = documents_[write.document];
    if (document.admitted > 0 && write.replaceable()) return false;
    return !document.has_line && may_join(document, write, batch) && enter(document, write, batch);
  }
  void park(ParkedWrite parked);
  /// Takes admitted writes out of their batch, and puts them at the head of their lines.
  void put_back(std::list<ParkedWrite> writes);
  /// An admitted write has left its batch for good. It is `done` if the server took it.
  void finish(const Write& write, bool done);

  /// Admits nothing more for these documents, each of which has an admitted write, until then.
  void hold(std::vector<DocumentKey> documents, Clock::time_point until);
  /// Admits nothing until then.
  void hold_all(Clock::time_point until) { all_held_until_ = until; }

  /// Lets the writes go that no longer have to wait.
  void release(Outlet& outlet, Clock::time_point now);
  /// Drops the waiting writes whose source has rewound.
  void drop_stale();

  /// When the next hold ends.
  [[nodiscard]] std::optional<Clock::time_point> next_due() const;
  /// Whether a write that was given up on could still land.
  [[nodiscard]] bool holds_after(Clock::time_point now) const {
    return !holds_.empty() && holds_.back().until > now;
  }
  [[nodiscard]] bool holds_all() const { return all_held_until_.has_value(); }
  /// The memory that waiting writes take. It is zero only if there are none.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Document {
    std::uint32_t batch = 0;
    std::uint32_t admitted = 0;
    std::uint32_t holds = 0;
    EsAction last = EsAction::index;
    bool exists = false;  // for certain, so that further creates can do nothing
    bool has_line = false;
    bool applied = false;  // the write that finished last
  };

  struct Hold {
    Clock::time_point until;
    std::vector<DocumentKey> documents;
  };

  struct KeyHash {
    std::size_t operator()(const DocumentKey& key) const noexcept { return key.high; }
  };

  [[nodiscard]] bool may_join(const Document& document, const Write& write,
                              std::uint32_t batch) const {
    if (document.holds > 0 || all_held_until_) return false;
    return document.admitted == 0 || (document.batch == batch && may_follow(document, write));
  }
  static bool may_follow(const Document& document, const Write& write);
  bool enter(Document& document, const Write& write, std::uint32_t batch) {
    if (history_ != nullptr && !history_->enter(write, batch)) return false;
    document.batch = batch;
    ++document.admitted;
    document.last = write.action;
    document.exists = document.exists && write.action == EsAction::create;
    return true;
  }
  std::list<ParkedWrite>& line_of(const ParkedWrite& parked);
  void release_line(const DocumentKey& key, Outlet& outlet);
  void uncover(std::list<ParkedWrite>& line, bool applied, Outlet& outlet);
  /// False if the line cannot be sent as its last write.
  bool cover(std::list<ParkedWrite>& line, Document& document, Outlet& outlet);
  /// Forgets the document, or has its line released, if nothing is in the way any more.
  void reconsider(const DocumentKey& key, const Document& document);

  History* history_;
  DocumentTable<Document> documents_;
  std::unordered_map<DocumentKey, std::list<ParkedWrite>, KeyHash> lines_;
  std::vector<DocumentKey> ready_;
  std::deque<Hold> holds_;
  std::optional<Clock::time_point> all_held_until_;
  std::size_t bytes_ = 0;
};

}  // namespace freshet::elasticsearch
