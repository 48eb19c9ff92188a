#pragma once

#include <string>
#include <vector>

#include <freshet/tests/support/faults.hpp>

namespace freshet::testing {

/// A `_bulk` request of which some items are refused before they reach the server.
class PartialBulk {
 public:
  PartialBulk(const HttpRequest& request, const fault::RefuseItems& refusal);

  /// The request without the refused items. Its body is empty if none is left.
  [[nodiscard]] const HttpRequest& remainder() const { return remainder_; }

  /// The reply to the whole request, given the reply to the remainder.
  [[nodiscard]] HttpResponse merge(HttpResponse reply) const;

 private:
  HttpRequest remainder_;
  std::vector<std::string> refusals_;  ///< For each item, its result if it was refused.
};

/// The reply of a server that accepts every item of a `_bulk` request.
HttpResponse all_items_done(const HttpRequest& request);

}  // namespace freshet::testing
