// Reads the text of a condition.

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <freshet/operators/transform/comparisons.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet {
namespace {

using Ordering = std::partial_ordering;

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t deepest = 64;
constexpr std::string_view word_ends = " \t\r\n()[],=!<>&|\"'`";

bool is_equal(Ordering order) { return std::is_eq(order); }

constexpr std::array<std::pair<std::string_view, bool (*)(Ordering)>, 4> orderings{{
    {"<=", [](Ordering order) { return std::is_lteq(order); }},
    {">=", [](Ordering order) { return std::is_gteq(order); }},
    {"<", [](Ordering order) { return std::is_lt(order); }},
    {">", [](Ordering order) { return std::is_gt(order); }},
}};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_{json_text::trimmed(text)} {}

  Condition read_all() {
    Condition condition = read_alternatives();
    if (!rest_.empty()) expected(R"("and", "or" or the end)");
    return condition;
  }

 private:
  Condition read_alternatives() { return read_series("or", true, &Parser::read_requirements); }
  Condition read_requirements() { return read_series("and", false, &Parser::read_term); }

  /// The first part that gives `deciding` settles the result.
  Condition read_series(std::string_view word, bool deciding, Condition (Parser::*read_part)()) {
    std::vector<Condition> parts;
    do {
      parts.push_back((this->*read_part)());
    } while (take_word(word));
    if (parts.size() == 1) return std::move(parts.front());
    return [deciding, parts = std::move(parts)](JsonView document) mutable {
      const auto decides = [&](Condition& part) { return part(document) == deciding; };
      return std::ranges::any_of(parts, decides) == deciding;
    };
  }

  Condition read_term() {
    if (++depth_ > deepest) throw ConfigError{"the condition nests more than 64 deep"};
    Condition term;
    if (take_word("not")) {
      term = std::not_fn(read_term());
    } else if (take("(")) {
      term = read_alternatives();
      if (!take(")")) expected("a closing parenthesis");
    } else {
      term = read_test(read_field());
    }
    --depth_;
    return term;
  }

  Condition read_test(const std::string& field) {
    if (take_word("not")) return std::not_fn(read_word_test(field));
    if (take("==")) return transform::compares(field, {read_literal()}, is_equal);
    if (take("!=")) return std::not_fn(transform::compares(field, {read_literal()}, is_equal));
    for (const auto& [symbol, accepts] : orderings) {
      if (take(symbol)) return transform::compares(field, {read_literal()}, accepts);
    }
    return read_word_test(field);
  }

  Condition read_word_test(const std::string& field) {
    if (take_word("exists")) return transform::exists(field);
    if (take_word("contains")) return transform::contains(field, read_literal());
    if (take_word("matches")) {
      if (!rest_.starts_with('\'') && !rest_.starts_with('"')) expected("a pattern in quotes");
      return transform::matches(field, read_literal().view().as_text());
    }
    if (!take_word("in")) expected("==, !=, <, <=, >, >=, in, contains, matches or exists");
    if (!take("[")) expected("a list such as [1, 2]");
    std::vector<Json> literals;
    do {
      literals.push_back(read_literal());
    } while (take(","));
    if (!take("]")) expected("a comma or ]");
    return transform::compares(field, literals, is_equal);
  }

  std::string read_field() {
    if (rest_.starts_with('`')) return read_between_quotes();
    if (next_word().empty()) expected("a field, such as user.name or `first name`");
    return std::string{advance(next_word().size())};
  }

  Json read_literal() {
    if (rest_.starts_with('\'')) {
      std::string json;
      append_json(json, read_between_quotes());
      return Json{JsonView::trusted(json)};
    }
    std::size_t size = next_word().size();
    if (rest_.starts_with('"')) {
      for (size = 1; size < rest_.size() && rest_[size] != '"'; ++size) {
        if (rest_[size] == '\\') ++size;
      }
      ++size;
    }
    const auto literal = Json::try_parse(rest_.substr(0, size));
    if (!literal || literal->view().type() >= JsonView::Type::array) {
      expected(R"(a number, true, false, null, 'text as it is' or "text with JSON's escapes")");
    }
    advance(size);
    return *literal;
  }

  std::string read_between_quotes() {
    const std::size_t end = rest_.find(rest_.front(), 1);
    if (end == npos) expected("a closing quote");
    return std::string{advance(end + 1).substr(1, end - 1)};
  }

  [[nodiscard]] std::string_view next_word() const {
    return rest_.substr(0, rest_.find_first_of(word_ends));
  }
  bool take_word(std::string_view word) { return next_word() == word && take(word); }
  bool take(std::string_view symbol) {
    return rest_.starts_with(symbol) && !advance(symbol.size()).empty();
  }
  std::string_view advance(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_ = json_text::trimmed(rest_.substr(size));
    return taken;
  }
  [[noreturn]] void expected(std::string_view what) const {
    throw ConfigError{std::format("the condition needs {}, {}", what,
                                  rest_.empty() ? "but ends" : std::format("at: {:.30}", rest_))};
  }

  std::string_view rest_;
  std::size_t depth_ = 0;
};

}  // namespace

Condition parse_condition(std::string_view text) {
  try {
    return Parser{text}.read_all();
  } catch (const BadRecord& literal) {
    throw ConfigError{std::format("the condition is wrong: {}", literal.what())};
  }
}

}  // namespace freshet
