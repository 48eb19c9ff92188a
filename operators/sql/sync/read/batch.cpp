#include <freshet/operators/sql/sync/read/batch.hpp>

#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::sql::syncing {

void Batch::add_unfit(std::string_view id, std::string_view reason, std::string_view original) {
  JsonObject letter;
  letter.add("reason", log::printable(reason));
  letter.add("original", is_utf8(original) ? std::string{original} : log::printable(original));
  add({Kind::unfit, id, letter.text()});
}

}  // namespace freshet::sql::syncing
