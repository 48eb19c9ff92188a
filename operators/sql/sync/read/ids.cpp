#include <freshet/operators/sql/sync/read/ids.hpp>

#include <algorithm>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet::sql::syncing {
namespace {

void append_part(std::string& out, Cell cell, bool alone) {
  if (cell.type == Type::bytes) {
    out += to_base64(cell.text);
  } else if (alone) {
    out += cell.text;
  } else {
    for (const char letter : cell.text) {
      if (letter == ':' || letter == '%') {
        out += letter == ':' ? "%3A" : "%25";
      } else {
        out += letter;
      }
    }
  }
}

}  // namespace

bool append_id(std::string& out, Row row, std::span<const std::size_t> key) {
  if (std::ranges::any_of(key, [&](std::size_t at) { return row[at].is_null(); })) return false;
  for (const std::size_t& at : key) {
    if (&at != key.data()) out += ':';
    append_part(out, row[at], key.size() == 1);
  }
  return true;
}

std::string id_of(const Key& key) {
  std::string id;
  for (const Datum& part : key) {
    if (&part != key.data()) id += ':';
    append_part(id, part.cell(), key.size() == 1);
  }
  return id;
}

}  // namespace freshet::sql::syncing
