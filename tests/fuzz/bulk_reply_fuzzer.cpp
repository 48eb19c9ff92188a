// The shortcut for repetitive replies reads them as the full parser does.

#include <algorithm>

#include <freshet/operators/elasticsearch/bulk/bulk_reply.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {

void test(std::string_view input) {
  using namespace elasticsearch;
  const std::size_t count = 1 + choose(input, 16);
  const auto quick = read_bulk_reply(input, count);
  const auto full = read_bulk_reply(" " + std::string{input}, count);  // too odd for the shortcut
  require(quick.has_value() == full.has_value(), "both accept the same replies");
  if (!full) return;

  const auto same = [](const BulkException& left, const BulkException& right) {
    return left.position == right.position && left.kind == right.kind &&
           left.status == right.status && left.error.describe() == right.error.describe();
  };
  require(std::ranges::equal(*quick, *full, same), "both find the same exceptions");

  const Json reply = Json::parse(input);
  const std::vector<JsonView> items = reply["items"].elements();
  for (std::size_t position = 0; position < count; ++position) {
    if (std::ranges::contains(*full, position, &BulkException::position)) continue;
    const std::int64_t status = items.at(position).members().at(0).second["status"].as_integer();
    require(status / 100 == 2 || status == 404, "only a success passes for one");
  }
}

}  // namespace freshet::fuzz
