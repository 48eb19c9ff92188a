#include <freshet/operators/sql/database/postgresql_types.hpp>

#include <array>

#include <freshet/operators/sql/database/spelling.hpp>

namespace freshet::sql {
namespace {

/// From \x00ff.
Cell bytes_cell(std::string_view hex, std::string& room) {
  const auto digit = [](char c) { return is_digit(c) ? c - '0' : c - 'a' + 10; };
  room.clear();
  for (std::size_t at = 2; at + 1 < hex.size(); at += 2) {
    room += static_cast<char>(digit(hex[at]) * 16 + digit(hex[at + 1]));
  }
  return {Type::bytes, room};
}

}  // namespace

Type PostgresqlType::of(unsigned oid) {
  switch (oid) {
    case 16:
      return Type::boolean;
    case 17:
      return Type::bytes;
    case 20:  // bigint
    case 21:  // smallint
    case 23:  // integer
    case 26:  // oid
      return Type::integer;
    case 114:   // json
    case 3802:  // jsonb
      return Type::json;
    case 700:  // real
    case 701:  // double precision
      return Type::real;
    case 1082:
      return Type::date;
    case 1114:
      return Type::local_time;
    case 1184:
      return Type::instant;
    case 1700:
      return Type::decimal;
    default:
      return Type::text;
  }
}

Cell PostgresqlDecoder::decode_scalar(Type type, std::string_view text, std::string& room) {
  switch (type) {
    case Type::boolean:
      return {type, text == "t" ? "true" : "false"};
    case Type::bytes:
      return bytes_cell(text, room);
    case Type::json:
      return json_cell(text, checker_, room);
    case Type::local_time:
    case Type::instant:
      return time_cell(type, text, room);
    default:
      return {type, text};
  }
}

// From {{1,NULL},{"a \"b\"",c}}, before which there may be bounds: [0:1]=.
Cell PostgresqlDecoder::decode_array(PostgresqlType type, std::string_view text,
                                     std::string& room) {
  text.remove_prefix(text.find('{'));
  room.clear();
  while (!text.empty()) {
    const char c = text.front();
    if (c == '{' || c == '}' || c == type.delimiter) {
      room += c == '{' ? '[' : c == '}' ? ']' : ',';
      text.remove_prefix(1);
      continue;
    }
    Cell element = take_element(type, text);
    if (decimals_as_text_ && element.type == Type::decimal) element.type = Type::text;
    append_json(room, element);
  }
  return {Type::json, room};
}

Cell PostgresqlDecoder::take_element(PostgresqlType type, std::string_view& text) {
  if (text.front() != '"') {
    const std::array ends{type.delimiter, '}'};
    const std::string_view bare = text.substr(0, text.find_first_of(std::string_view{ends}));
    text.remove_prefix(bare.size());
    return bare == "NULL" ? Cell{} : decode_scalar(type.type, bare, element_room_);
  }
  element_.clear();
  std::size_t at = 1;
  for (; text.at(at) != '"'; ++at) element_ += text.at(text[at] == '\\' ? ++at : at);
  text.remove_prefix(at + 1);
  return decode_scalar(type.type, element_, element_room_);
}

}  // namespace freshet::sql
