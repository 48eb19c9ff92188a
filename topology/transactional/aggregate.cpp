#include <freshet/topology/transactional/aggregate.hpp>

#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/transactional/total.hpp>

namespace freshet {
namespace {

using transactional::value_of;

bool is_nothing(const Total& total) { return std::holds_alternative<std::monostate>(total); }

/// Nothing for null.
Total number_in(const Tuple& tuple, const std::string& field) {
  const Value value = tuple[field];
  if (value.is_null()) return {};
  if (value.kind() == Value::Kind::integer) return value.as_integer();
  if (value.kind() == Value::Kind::real) return value.as_double();
  std::string_view found = describe(value.kind());
  if (value.kind() == Value::Kind::json) {
    const JsonView json = value.as_json();
    if (json.is_null() || json.type() == JsonView::Type::number) {
      return transactional::total_in(json);
    }
    found = describe(json.type());
  }
  throw BadRecord{std::format(R"("{}" must be a number, not {})", field, found)};
}

Total add(const Total& total, const Total& number, std::string_view name) {
  if (is_nothing(total)) return is_nothing(number) ? Total{0} : number;
  if (is_nothing(number)) return total;
  const auto* const left = std::get_if<std::int64_t>(&total);
  const auto* const right = std::get_if<std::int64_t>(&number);
  if (left == nullptr || right == nullptr) {
    return value_of(total).as_double() + value_of(number).as_double();
  }
  std::int64_t result = 0;
  if (__builtin_add_overflow(*left, *right, &result)) {
    throw BadRecord{
        std::format(R"("{}" is {}, and adding {} would not fit in 64 bits)", name, *left, *right)};
  }
  return result;
}

/// A long double holds every 64-bit integer and every double exactly.
long double widened(const Total& number) {
  const auto* const integer = std::get_if<std::int64_t>(&number);
  return integer != nullptr ? static_cast<long double>(*integer) : value_of(number).as_double();
}

template <class Better>
Aggregate extreme(const std::string& field, const std::string& name) {
  return {.name = name, .inputs = {field}, .fold = [field](const Total& total, const Tuple& tuple) {
            const Total number = number_in(tuple, field);
            if (is_nothing(number)) return total;
            return is_nothing(total) || Better{}(widened(number), widened(total)) ? number : total;
          }};
}

}  // namespace

Aggregate count(std::string name) {
  return {.name = name, .fold = [name = std::move(name)](const Total& total, const Tuple&) {
            return add(total, 1, name);
          }};
}

Aggregate sum(const std::string& field, std::string name) {
  if (name.empty()) name = "sum." + field;
  return {.name = name, .inputs = {field}, .fold = [=](const Total& total, const Tuple& tuple) {
            return add(total, number_in(tuple, field), name);
          }};
}

Aggregate min(const std::string& field, const std::string& name) {
  return extreme<std::less<>>(field, name.empty() ? "min." + field : name);
}

Aggregate max(const std::string& field, const std::string& name) {
  return extreme<std::greater<>>(field, name.empty() ? "max." + field : name);
}

Aggregate combiner(std::string name, Fields inputs, std::function<Total(const Tuple&)> init,
                   std::function<Total(const Total&, const Total&)> combine) {
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .fold = [init = std::move(init), combine = std::move(combine)](const Total& total,
                                                                         const Tuple& tuple) {
            return is_nothing(total) ? init(tuple) : combine(total, init(tuple));
          }};
}

}  // namespace freshet
