#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/task_context.hpp>

namespace freshet::sql::syncing {

/// The database's clock, from before the rows that carry it were read.
struct Version {
  std::int64_t clock = 0;
  Clock::time_point taken;  ///< No later than the clock was read.
};

/// Changes to documents that were read together, in two buffers.
class Batch {
 public:
  enum class Kind : std::uint8_t {
    document,
    removal,  ///< Its text is an object with the key's columns, or empty.
    partial,  ///< To be merged into the stored document.
    unfit,    ///< Its text is an object of `reason` and `original`.
  };

  struct Item {
    Kind kind;
    std::string_view id;
    std::string_view text;
  };

  Version version;
  /// Written after this, its documents could undo a later delete.
  std::optional<Clock::time_point> expires;
  bool skips_removals = false;
  /// If not empty, that index gets each change too.
  std::string second_index;
  /// What the checkpoint becomes once this and all batches before it are acked.
  std::optional<std::string> position;
  /// If not zero, so many change events are done with by then.
  std::uint64_t events = 0;

  /// An item is made by appending to both of these, and then calling `close`.
  std::string ids;
  std::string texts;

  void close(Kind kind) { ends_.push_back({kind, ids.size(), texts.size()}); }
  void add(const Item& item) {
    ids += item.id;
    texts += item.text;
    close(item.kind);
  }
  void add_unfit(std::string_view id, std::string_view reason, std::string_view original);

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] Kind kind(std::size_t at) const { return ends_[at].kind; }
  [[nodiscard]] std::string_view id(std::size_t at) const {
    const std::size_t start = at == 0 ? 0 : ends_[at - 1].id;
    return {ids.data() + start, ends_[at].id - start};
  }
  [[nodiscard]] Item operator[](std::size_t at) const {
    const std::size_t start = at == 0 ? 0 : ends_[at - 1].text;
    return {kind(at), id(at), {texts.data() + start, ends_[at].text - start}};
  }

 private:
  struct End {
    Kind kind;
    std::size_t id;
    std::size_t text;
  };

  std::vector<End> ends_;
};

}  // namespace freshet::sql::syncing
