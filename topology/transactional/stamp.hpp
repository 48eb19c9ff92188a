#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/topology/transactional/state.hpp>

namespace freshet::transactional {

/// The member of an aggregate's document that tells which batch wrote it, and what it held before.
inline constexpr std::string_view stamp_member = "freshet";

/// Where a batch stands with one key's document.
struct Standing {
  Json base;             ///< The document as it was before the batch; null if there was none.
  bool touched = false;  ///< Some attempt at this batch has written it.
  bool done = false;     ///< This very attempt has.
};

/// Throws `FatalError` for a document that the batch cannot build on without counting twice.
Standing standing_of(const std::optional<MapState::Entry>& stored, const Transaction& transaction,
                     std::string_view key);

/// `document` with the stamp of `transaction`, which has built it on `base`.
Json stamped(JsonView document, JsonView base, const Transaction& transaction);

/// `document` as readers care about it.
Json without_stamp(JsonView document);

/// A commit that was under way when its state was deleted can land in the new one. The stream that
/// starts over names that attempt by ending its id with this, and then writes over what it left.
std::string succeeding(std::string_view stream, std::uint64_t attempt);

}  // namespace freshet::transactional
