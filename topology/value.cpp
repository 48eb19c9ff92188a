#include <freshet/topology/value.hpp>

#include <array>
#include <format>

#include <xxhash.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {

std::string_view describe(Value::Kind kind) {
  static constexpr std::array<std::string_view, 7> names{
      "null", "a boolean", "an integer", "a double", "text", "bytes", "JSON"};
  return names.at(std::to_underlying(kind));
}

std::string Value::to_string() const {
  switch (kind()) {
    case Kind::null:
      return "null";
    case Kind::boolean:
      return as_bool() ? "true" : "false";
    case Kind::integer:
      return std::to_string(as_integer());
    case Kind::real:
      return std::format("{}", as_double());
    case Kind::bytes:
      return to_base64(data());
    case Kind::text:
    case Kind::json:
      return std::string{data()};
  }
  std::unreachable();
}

std::uint64_t Value::hash(std::uint64_t seed) const {
  return borrows() ? XXH3_64bits_withSeed(data().data(), data().size(), seed)
                   : XXH3_64bits_withSeed(&payload_, sizeof payload_, seed);
}

void Value::throw_wrong_kind(Kind found, Kind wanted) {
  throw BadRecord{
      std::format("expected {}, but the value is {}", describe(wanted), describe(found))};
}

void Value::throw_too_large(std::string_view what) {
  throw BadRecord{std::format("a value cannot hold {}", what)};
}

}  // namespace freshet
