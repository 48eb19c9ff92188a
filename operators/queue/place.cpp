#include <freshet/operators/queue/place.hpp>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet::queue {
namespace {

constexpr std::string_view delete_mark = ", a delete";
constexpr std::string_view id_mark = ", id ";

}  // namespace

std::string place_of(std::string where, std::string_view id, bool is_delete) {
  if (is_delete) where += delete_mark;
  if (id.empty() || !is_utf8(id)) return where;
  where += id_mark;
  append_json(where, id);
  return where;
}

Addressee addressee_in(std::string_view place) {
  const std::size_t at = place.find(id_mark);
  Addressee addressee{.is_delete = place.substr(0, at).ends_with(delete_mark)};
  if (at != std::string_view::npos) {
    addressee.id = Json::parse(place.substr(at + id_mark.size())).view().as_text();
  }
  return addressee;
}

}  // namespace freshet::queue
