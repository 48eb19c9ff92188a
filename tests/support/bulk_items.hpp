#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <freshet/tests/support/http.hpp>

namespace freshet::testing {

/// One action of a `_bulk` request.
struct SentItem {
  std::size_t position = 0;
  std::string action;  ///< "index", "create", "update" or "delete".
  std::string index;   ///< Empty if only the URL names it.
  std::string id;      ///< Empty if there is none.
  std::string action_line;
  std::string source;  ///< Empty for a delete.
};

/// The actions of a `_bulk` request, compressed or not. Throws if it is malformed.
std::vector<SentItem> bulk_items(const HttpRequest& request);

}  // namespace freshet::testing
