#include <freshet/operators/sql/database/tokens.hpp>

#include <algorithm>
#include <format>

#include <freshet/operators/sql/database/spelling.hpp>

namespace freshet::sql {
namespace {

bool starts_name(char c) {
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '_' || !is_ascii(c);
}
bool continues_name(char c) { return starts_name(c) || is_digit(c); }
bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

class Scanner {
 public:
  Scanner(Dialect dialect, std::string_view sql) : dialect_{dialect}, sql_{sql} {}

  std::vector<Token> scan() && {
    while (at_ < sql_.size()) {
      if (skip_filler()) continue;
      const std::size_t start = at_;
      const Token::Kind kind = take_token();
      tokens_.push_back({kind, sql_.substr(start, at_ - start)});
    }
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0';
  }
  bool take(std::string_view text) {
    if (at_ >= sql_.size() || !sql_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }
  void skip_past(std::string_view end) {
    at_ = std::min(sql_.find(end, at_), sql_.size());
    take(end);
  }

  bool skip_filler() {
    const bool mysql = dialect_ == Dialect::mysql;
    if (is_blank(peek())) {
      ++at_;
    } else if (((!mysql || is_blank(peek(2))) && take("--")) || (mysql && take("#"))) {
      skip_past("\n");
    } else if (take("/*")) {
      for (int depth = 1; depth > 0 && at_ < sql_.size();) {
        if (take("*/")) {
          --depth;
        } else if (dialect_ == Dialect::postgresql && take("/*")) {
          ++depth;
        } else {
          ++at_;
        }
      }
    } else {
      return false;
    }
    return true;
  }

  bool take_quoted() {
    const char quote = peek();
    if (dialect_ == Dialect::sqlite && take("[")) {
      skip_past("]");
      return true;
    }
    if (quote == '$' && dialect_ == Dialect::postgresql) return take_dollar_quoted();
    if (quote != '\'' && quote != '"' && (quote != '`' || dialect_ == Dialect::postgresql)) {
      return false;
    }
    const bool after_e =
        at_ > 0 && to_lower(sql_[at_ - 1]) == 'e' && !tokens_.empty() && tokens_.back().is("e");
    const bool backslashes = dialect_ == Dialect::mysql
                                 ? quote != '`'
                                 : dialect_ == Dialect::postgresql && quote == '\'' && after_e;
    for (++at_; at_ < sql_.size() && (peek() != quote || peek(1) == quote); ++at_) {
      if (peek() == quote || (backslashes && peek() == '\\')) ++at_;
    }
    at_ = std::min(at_ + 1, sql_.size());
    return true;
  }

  bool take_dollar_quoted() {
    std::size_t size = 1;
    while (continues_name(peek(size))) ++size;
    if (peek(size) != '$') return false;
    const std::string_view tag = sql_.substr(at_, size + 1);
    take(tag);
    skip_past(tag);
    return true;
  }

  Token::Kind take_token() {
    if (take_quoted()) return Token::Kind::quoted;
    if (take("::")) return Token::Kind::symbol;
    // Right after a name or a number, a colon belongs to a slice: a[low:high].
    const bool parameter =
        peek() == ':' && starts_name(peek(1)) && (at_ == 0 || !continues_name(sql_[at_ - 1]));
    const bool word = continues_name(peek());
    ++at_;
    if (!parameter && !word) return Token::Kind::symbol;
    while (continues_name(peek()) || peek() == '$') ++at_;
    return parameter ? Token::Kind::parameter : Token::Kind::word;
  }

  Dialect dialect_;
  std::string_view sql_;
  std::size_t at_ = 0;
  std::vector<Token> tokens_;
};

void append_key(Statement& statement, Dialect dialect, const Key& key, bool as_row) {
  if (as_row) statement.sql += '(';
  for (const Datum& part : key) {
    if (&part != key.data()) statement.sql += ',';
    statement.values.push_back(part.cell());
    if (dialect == Dialect::postgresql) {
      statement.sql += '$';
      statement.sql += std::to_string(statement.values.size());
    } else {
      statement.sql += '?';
    }
  }
  if (as_row) statement.sql += ')';
}

}  // namespace

bool Token::is(std::string_view lower) const {
  return std::ranges::equal(text, lower, {}, to_lower);
}

std::vector<Token> tokenize(Dialect dialect, std::string_view sql) {
  return Scanner{dialect, sql}.scan();
}

Statement bind_parameters(Dialect dialect, std::string_view sql, const Parameters& parameters) {
  if (sql.contains('\0')) throw ConfigError{"the query holds a NUL character"};
  Statement statement;
  const char* copied = sql.begin();
  const std::vector<Token> tokens = tokenize(dialect, sql);
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::parameter) continue;
    const std::vector<Key>* const keys = parameters.find(token.text.substr(1));
    if (keys == nullptr || keys->empty()) {
      throw ConfigError{std::format("the query has {}, which stands for nothing here", token.text)};
    }
    statement.sql.append(copied, token.text.begin());
    copied = token.text.end();
    const auto follows = [&](std::ptrdiff_t distance, std::string_view word) {
      return &token - tokens.data() >= distance && (&token - distance)->is(word);
    };
    // SQLite takes a list of rows only from a query, and uses an index only for one in this form.
    const bool from_values =
        dialect == Dialect::sqlite && keys->front().size() > 1 && follows(2, "in");
    if (from_values) statement.sql += "select * from (values ";
    for (const Key& key : *keys) {
      if (&key != keys->data()) statement.sql += ',';
      append_key(statement, dialect, key, key.size() > 1 || follows(1, "values"));
    }
    if (from_values) statement.sql += ')';
  }
  statement.sql.append(copied, sql.end());
  if (statement.values.size() > Parameters::most_values) {
    throw ConfigError{std::format("a statement may have {} values, not {}: use smaller batches",
                                  Parameters::most_values, statement.values.size())};
  }
  return statement;
}

std::string subquery(Dialect dialect, std::string_view sql, std::string_view alias) {
  std::vector<Token> tokens = tokenize(dialect, sql);
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  if (tokens.empty()) throw ConfigError{"the query is empty"};
  return std::format("({}) {}", std::string_view{sql.begin(), tokens.back().text.end()}, alias);
}

}  // namespace freshet::sql
