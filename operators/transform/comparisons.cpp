#include <freshet/operators/transform/comparisons.hpp>

#include <algorithm>
#include <cstring>
#include <format>
#include <utility>

#include <freshet/operators/transform/fields/decimal.hpp>
#include <freshet/operators/transform/fields/field_tree.hpp>
#include <freshet/operators/transform/regex.hpp>

namespace freshet::transform {
namespace {

using Type = JsonView::Type;

/// `test(leaf, whether it is an element)` judges each value at `field`, or null if there is none.
template <class Test>
Condition any_value(const std::string& field, Test test) {
  return [tree = FieldTree{{field}}, test = std::move(test)](JsonView document) mutable {
    bool found = false;
    bool holds = false;
    tree.find(document, [&](JsonView value, std::size_t /*position*/) {
      for (Leaves leaves{value}; const auto leaf = leaves.next();) {
        found = true;
        holds = holds || test(*leaf, value.type() == Type::array);
      }
    });
    return found ? holds : test(JsonView{}, false);
  };
}

/// To call `"404"` unequal to 404 would drop every record of a CSV file without a word.
[[noreturn]] void refuse_type(std::string_view field, JsonView value, Type wanted) {
  throw BadRecord{
      std::format("the condition needs {} in {:?}, which is {}: convert the field first, or change "
                  "the condition",
                  describe(wanted), field, describe(value.type()))};
}

class Comparison {
 public:
  Comparison(std::string field, const std::vector<Json>& literals,
             bool (*accepts)(std::partial_ordering))
      : field_{std::move(field)}, accepts_{accepts} {
    for (const JsonView literal : literals) {
      const Type type = literal.type();
      literals_.push_back(
          {.type = type,
           .text = type == Type::string ? literal.as_text() : std::string{literal.text()},
           .number = type == Type::number ? Decimal{literal.text()} : Decimal{}});
      if (type != Type::null) wanted_ = type;
    }
  }

  bool operator()(JsonView value, bool /*is_element*/) {
    const Type type = value.type();
    if (!std::ranges::contains(literals_, type, &Literal::type)) {
      if (type != Type::null && wanted_ != Type::null) refuse_type(field_, value, wanted_);
      return false;
    }
    if (type == Type::number) number_.read(value.text());
    const std::string_view text = type == Type::string ? strings_.read(value) : value.text();
    return std::ranges::any_of(literals_, [&](const Literal& literal) {
      return literal.type == type &&
             accepts_(type == Type::number ? number_ <=> literal.number : text <=> literal.text);
    });
  }

 private:
  struct Literal {
    Type type;
    std::string text;
    Decimal number;
  };

  std::string field_;
  bool (*accepts_)(std::partial_ordering);
  std::vector<Literal> literals_;
  Type wanted_ = Type::null;
  Decimal number_;
  Unquoter strings_;
};

/// `test` judges the content of a string.
auto on_text(std::string field, auto test) {
  return [field = std::move(field), test = std::move(test), strings = Unquoter{}](
             JsonView value, bool /*is_element*/) mutable {
    if (value.is_null()) return false;
    if (value.type() != Type::string) refuse_type(field, value, Type::string);
    return test(strings.read(value));
  };
}

}  // namespace

Condition compares(const std::string& field, const std::vector<Json>& literals,
                   bool (*accepts)(std::partial_ordering)) {
  return any_value(field, Comparison{field, literals, accepts});
}

Condition exists(const std::string& field) {
  return any_value(field, [](JsonView value, bool /*is_element*/) { return !value.is_null(); });
}

Condition contains(const std::string& field, const Json& literal) {
  const auto equals = [](std::partial_ordering order) { return std::is_eq(order); };
  if (literal.view().type() != Type::string) return compares(field, {literal}, equals);
  auto has_part = on_text(field, [part = literal.view().as_text()](std::string_view text) {
    return ::memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
  });
  return any_value(
      field, [is_equal = Comparison{field, {literal}, equals}, has_part = std::move(has_part)](
                 JsonView value, bool is_element) mutable {
        return is_element ? is_equal(value, true) : has_part(value, false);
      });
}

Condition matches(const std::string& field, const std::string& pattern) {
  return any_value(field, on_text(field, [regex = Regex{pattern}](std::string_view text) {
                     return regex.occurs_in(text);
                   }));
}

}  // namespace freshet::transform
