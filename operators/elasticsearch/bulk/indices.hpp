#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::elasticsearch {

/// Ends the aliases that `EsAlias` gives to writers. A write to one must never create an index.
inline constexpr std::string_view write_alias_suffix = ".freshet-write";

/// Why no index can have that name, if so.
std::optional<std::string> index_name_fault(std::string_view name);

/// An index that a task writes to.
struct Index {
  std::string name;
  std::string json_name;
  std::uint64_t seed = 0;  ///< For the keys of its documents.
  std::string type;        ///< The one mapping type that tuples have named.
  bool fixed = false;      ///< The mapper has no other.
  bool data_stream = false;
  bool written = false;
  bool without_pipeline = false;  ///< For certain, as of the last probe.
  std::chrono::steady_clock::time_point probe_again_at;
};

/// The indices that one task has met.
class Indices {
 public:
  /// Tasks of this process that have the same `scope` must agree on each index's type.
  explicit Indices(const std::string& scope);

  /// Stays in place. Throws `BadRecord` for a name that is not allowed.
  Index& named(std::string_view name) {
    if (last_ == nullptr || last_->name != name) last_ = &find_or_add(name);
    return *last_;
  }

  /// Throws `ConfigError` if the index has another.
  void set_type(Index& index, std::string_view type);

  [[nodiscard]] std::vector<std::string> written() const;

 private:
  struct Types;

  Index& find_or_add(std::string_view name);

  std::map<std::string, Index, std::less<>> indices_;
  Index* last_ = nullptr;
  std::shared_ptr<Types> types_;
};

}  // namespace freshet::elasticsearch
