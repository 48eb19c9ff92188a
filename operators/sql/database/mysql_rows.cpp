#include <freshet/operators/sql/database/mysql_rows.hpp>

#include <cstring>
#include <span>

#include <freshet/operators/sql/database/spelling.hpp>

namespace freshet::sql {
namespace {

constexpr unsigned binary_charset = 63;

std::span<const MYSQL_FIELD> fields_of(MYSQL_STMT* statement) {
  return {mariadb_stmt_fetch_fields(statement), mysql_stmt_field_count(statement)};
}

/// MariaDB keeps JSON as text, and says so beside the type.
bool is_marked_json(const MYSQL_FIELD& field) {
  MARIADB_CONST_STRING format{};
  mariadb_field_attr(&format, &field, MARIADB_FIELD_ATTR_FORMAT_NAME);
  return std::string_view{format.str, format.length} == "json";
}

Type type_of(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_BIT:
      return Type::integer;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return Type::decimal;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return Type::real;
    case MYSQL_TYPE_DATE:
      return Type::date;
    case MYSQL_TYPE_DATETIME:
      return Type::local_time;
    case MYSQL_TYPE_TIMESTAMP:
      return Type::instant;
    case MYSQL_TYPE_JSON:
      return Type::json;
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_NULL:
      return Type::text;
    default:
      if (is_marked_json(field)) return Type::json;
      return field.charsetnr == binary_charset ? Type::bytes : Type::text;
  }
}

/// Where the library puts one column's value.
struct Slot {
  std::string buffer = std::string(64, '\0');
  unsigned long size = 0;
  my_bool null = 0;
  std::string room;

  template <class Number>
  Cell number() {
    Number value{};
    std::memcpy(&value, buffer.data(), sizeof value);
    return number_cell(value, room);
  }
};

/// Numbers are fetched as such, because the library's own text for them is rounded or padded.
enum_field_types fetched_as(const MYSQL_FIELD& field, Type type) {
  if (type == Type::real || field.type == MYSQL_TYPE_BIT) return field.type;
  return type == Type::integer ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_STRING;
}

class MysqlRows final : public Rows {
 public:
  MysqlRows(MysqlLink& link, MYSQL_STMT* statement, JsonChecker& checker)
      : link_{link},
        statement_{statement},
        checker_{checker},
        columns_{mysql_columns(statement)},
        slots_(columns_.size()),
        cells_(columns_.size()),
        ended_{columns_.empty()} {
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const MYSQL_FIELD& field = fields_of(statement)[at];
      binds_.push_back({.length = &slots_[at].size,
                        .is_null = &slots_[at].null,
                        .buffer = slots_[at].buffer.data(),
                        .buffer_length = slots_[at].buffer.size(),
                        .buffer_type = fetched_as(field, columns_[at].type),
                        .is_unsigned = static_cast<my_bool>((field.flags & UNSIGNED_FLAG) != 0)});
    }
    if (!ended_) bind();
  }

  [[nodiscard]] const Columns& columns() const override { return columns_; }

  std::optional<Row> next() override {
    if (ended_) return std::nullopt;
    const int result = mysql_stmt_fetch(statement_);
    ended_ = result == MYSQL_NO_DATA;
    if (ended_) return std::nullopt;
    if (result != 0 && result != MYSQL_DATA_TRUNCATED) link_.fail(Fault::outage);
    for (std::size_t at = 0; at < cells_.size(); ++at) cells_[at] = read(at);
    if (std::exchange(grown_, false)) bind();
    return cells_;
  }

 private:
  void bind() {
    if (mysql_stmt_bind_result(statement_, binds_.data()) != 0) link_.fail(Fault::outage);
  }

  void fetch_whole(std::size_t at) {
    Slot& slot = slots_[at];
    slot.buffer.resize(std::max(slot.size + 1, 2 * slot.buffer.size()));
    binds_[at].buffer = slot.buffer.data();
    binds_[at].buffer_length = slot.buffer.size();
    grown_ = true;
    MYSQL_BIND whole = binds_[at];  // in which the library leaves pointers to itself
    if (mysql_stmt_fetch_column(statement_, &whole, static_cast<unsigned>(at), 0) != 0) {
      link_.fail(Fault::outage);
    }
  }

  Cell read(std::size_t at) {
    Slot& slot = slots_[at];
    if (slot.null != 0) return {};
    if (slot.size > slot.buffer.size()) fetch_whole(at);
    const std::string_view text{slot.buffer.data(), slot.size};
    switch (binds_[at].buffer_type) {
      case MYSQL_TYPE_LONGLONG:
        return binds_[at].is_unsigned != 0 ? slot.number<std::uint64_t>()
                                           : slot.number<std::int64_t>();
      case MYSQL_TYPE_FLOAT:
        return slot.number<float>();
      case MYSQL_TYPE_DOUBLE:
        return slot.number<double>();
      case MYSQL_TYPE_BIT: {
        std::uint64_t bits = 0;
        for (const char byte : text) bits = bits << 8U | static_cast<unsigned char>(byte);
        return number_cell(bits, slot.room);
      }
      default:
        return read_text(columns_[at].type, text, slot.room);
    }
  }

  Cell read_text(Type type, std::string_view text, std::string& room) {
    switch (type) {
      case Type::decimal:
        while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
        return {type, text};
      case Type::date:
      case Type::local_time:
      case Type::instant:
        return text.starts_with("0000-00-00") ? Cell{} : time_cell(type, text, room);
      case Type::json:
        return json_cell(text, checker_, room);
      default:
        return {type, text};
    }
  }

  MysqlLink& link_;
  MYSQL_STMT* statement_;
  JsonChecker& checker_;
  Columns columns_;
  std::vector<Slot> slots_;
  std::vector<MYSQL_BIND> binds_;
  std::vector<Cell> cells_;
  bool ended_;
  bool grown_ = false;
};

}  // namespace

Columns mysql_columns(MYSQL_STMT* statement) {
  Columns columns;
  for (const MYSQL_FIELD& field : fields_of(statement)) {
    columns.push_back({.name = field.name,
                       .type = type_of(field),
                       .ranked = (field.flags & unsigned{ENUM_FLAG | SET_FLAG}) != 0});
  }
  return columns;
}

std::unique_ptr<Rows> mysql_rows(MysqlLink& link, MYSQL_STMT* statement, JsonChecker& checker) {
  return std::make_unique<MysqlRows>(link, statement, checker);
}

}  // namespace freshet::sql
