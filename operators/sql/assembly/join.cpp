#include <freshet/operators/sql/join.hpp>

#include <algorithm>
#include <format>

#include <freshet/operators/sql/database/tokens.hpp>

namespace freshet::sql {
namespace {

bool is_among(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(texts, [&](std::string_view text) { return token.is(text); });
}

/// The first token of the operand that ends just before `end`: a.b, (a, b), f(a) or a::text.
std::size_t operand_start(const std::vector<Token>& tokens, std::size_t end) {
  std::size_t at = end;
  while (at > 0) {
    const bool group = tokens[--at].is(")");
    for (int depth = group ? 1 : 0; depth > 0 && at > 0;) {
      --at;
      depth += static_cast<int>(tokens[at].is(")")) - static_cast<int>(tokens[at].is("("));
    }
    if (group && at > 0 && tokens[at - 1].kind == Token::Kind::word &&
        !is_among(tokens[at - 1], {"where", "and", "or", "on", "having"})) {
      --at;
    }
    if (at == 0 || !is_among(tokens[at - 1], {".", "::", "collate"})) break;
    --at;
  }
  return at;
}

}  // namespace

bool Join::is_followed() const {
  return !changed_column.empty() || !table.empty() ||
         std::ranges::any_of(joins, &Join::is_followed);
}

void Join::validate() const {
  if (into.empty()) throw ConfigError{"a join needs `into`, the field for its result"};
  const auto refuse = [this](std::string_view fault) {
    throw ConfigError{std::format("the join into {:?} {}", into, fault)};
  };
  if (key.empty() || key.size() != foreign_key.size()) {
    refuse("needs a key and a foreign_key with as many parts");
  }
  if (!query.contains(":keys")) refuse("needs a query with `where FOREIGN_KEY in (:keys)`");
  if (!column.empty() && !joins.empty()) refuse("gives one column, so it cannot have joins");
  for (const Join& nested : joins) {
    nested.validate();
    if (nested.cache.time.count() != 0)
      refuse("holds a join with a cache: move that to the outermost");
  }
}

Columns Join::describe(Connection& connection) const {
  Columns columns;
  try {
    columns = connection.describe(query, Parameters{}.set_list("keys", {Key(key.size())}));
    const std::vector<std::size_t> omitted = find_columns(columns, foreign_key, "foreign_key");
    if (!changed_column.empty()) find_column(columns, changed_column, "changed_column");
    if (column.empty()) {
      [[maybe_unused]] const RowWriter refuses_repeated_names{columns, false, omitted};
    } else {
      find_column(columns, column, "column");
    }
    for (const Join& nested : joins) {
      find_columns(columns, nested.key, "the key of a nested join");
      nested.describe(connection);
    }
  } catch (const ConfigError& fault) {
    throw ConfigError{std::format("the join into {:?}: {}", into, fault.what())};
  }
  return columns;
}

std::string Join::unfiltered(Dialect dialect) const {
  const std::vector<Token> tokens = tokenize(dialect, query);
  std::string result;
  const char* copied = query.data();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text != ":keys") continue;
    if (at < 3 || at + 1 == tokens.size() || !tokens[at - 2].is("in") || !tokens[at + 1].is(")")) {
      throw ConfigError{std::format("the join into {:?} must use :keys as `in (:keys)`", into)};
    }
    result.append(copied, std::max(copied, tokens[operand_start(tokens, at - 2)].text.begin()));
    result += " 1 = 1 ";
    copied = tokens[at + 1].text.end();
  }
  return result + copied;
}

}  // namespace freshet::sql
