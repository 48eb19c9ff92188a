#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <freshet/topology/json/json.hpp>

namespace freshet {

/// Marks data as binary, where a plain string would be taken for text.
struct Bytes {
  std::string_view data;
};

/// One field of a tuple, in 16 bytes. Like `std::string_view`, it borrows text, bytes and JSON.
/// Reading it as the wrong kind throws `BadRecord`.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, integer, real, text, bytes, json };

  // NOLINTBEGIN(*-explicit-*): `emit({1, "a", json})` is the point of this class.
  constexpr Value() = default;
  constexpr Value(std::nullptr_t) {}
  template <std::same_as<bool> Bool>
  constexpr Value(Bool value) : payload_{value ? 1U : 0U}, tag_{tag(Kind::boolean)} {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool> && !std::same_as<Integer, char>)
  constexpr Value(Integer value)
      : payload_{static_cast<std::uint64_t>(value)}, tag_{tag(Kind::integer)} {
    if (!std::in_range<std::int64_t>(value)) throw_too_large("an integer past 2^63 - 1");
  }
  template <std::floating_point Real>
  constexpr Value(Real value)
      : payload_{std::bit_cast<std::uint64_t>(static_cast<double>(value))}, tag_{tag(Kind::real)} {}
  Value(std::string_view text) : Value{Kind::text, text} {}
  Value(const std::string& text) : Value{Kind::text, text} {}
  Value(const char* text) : Value{Kind::text, text} {}
  Value(Bytes bytes) : Value{Kind::bytes, bytes.data} {}
  template <std::convertible_to<JsonView> AnyJson>
  Value(const AnyJson& json) : Value{Kind::json, static_cast<JsonView>(json).text()} {}
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(tag_ >> 32U); }
  [[nodiscard]] constexpr bool is_null() const { return kind() == Kind::null; }

  [[nodiscard]] bool as_bool() const { return payload_of(Kind::boolean) != 0; }
  [[nodiscard]] std::int64_t as_integer() const {
    return static_cast<std::int64_t>(payload_of(Kind::integer));
  }
  /// Reads integers too.
  [[nodiscard]] double as_double() const {
    return kind() == Kind::integer ? static_cast<double>(as_integer())
                                   : std::bit_cast<double>(payload_of(Kind::real));
  }
  [[nodiscard]] std::string_view as_text() const { return data_of(Kind::text); }
  [[nodiscard]] std::string_view as_bytes() const { return data_of(Kind::bytes); }
  [[nodiscard]] JsonView as_json() const { return JsonView::trusted(data_of(Kind::json)); }

  /// For people: text as it is, bytes in base64, anything else as JSON spells it.
  [[nodiscard]] std::string to_string() const;
  /// Equal for equal values, in every process and release.
  [[nodiscard]] std::uint64_t hash(std::uint64_t seed = 0) const;
  /// The same kind and the same content.
  friend bool operator==(Value left, Value right) {
    return left.kind() == right.kind() &&
           (left.borrows() ? left.data() == right.data() : left.payload_ == right.payload_);
  }

  /// Whether this is text, bytes or JSON.
  [[nodiscard]] constexpr bool borrows() const { return kind() >= Kind::text; }
  /// What text, bytes or JSON borrow; empty for the other kinds.
  [[nodiscard]] std::string_view data() const {
    return {std::bit_cast<const char*>(payload_), static_cast<std::uint32_t>(tag_)};
  }
  /// This value with its data `distance` bytes further on, modulo 2^64. A stored slot holds an
  /// offset in place of an address, and this turns one into the other.
  [[nodiscard]] constexpr Value moved_by(std::uintptr_t distance) const {
    Value moved = *this;
    moved.payload_ += borrows() ? distance : 0;
    return moved;
  }

 private:
  Value(Kind kind, std::string_view data)
      : payload_{std::bit_cast<std::uintptr_t>(data.data())}, tag_{tag(kind) | data.size()} {
    if (data.size() > std::numeric_limits<std::int32_t>::max()) throw_too_large("2 GiB of data");
  }

  static constexpr std::uint64_t tag(Kind kind) {
    return std::uint64_t{std::to_underlying(kind)} << 32U;
  }
  [[nodiscard]] std::uint64_t payload_of(Kind wanted) const {
    if (kind() != wanted) throw_wrong_kind(kind(), wanted);
    return payload_;
  }
  [[nodiscard]] std::string_view data_of(Kind wanted) const {
    return {std::bit_cast<const char*>(payload_of(wanted)), static_cast<std::uint32_t>(tag_)};
  }
  [[noreturn]] static void throw_wrong_kind(Kind found, Kind wanted);
  [[noreturn]] static void throw_too_large(std::string_view what);

  std::uint64_t payload_ = 0;
  // The size of the data, and above it the kind. Two narrow stores would stall the wide load
  // that copies them.
  std::uint64_t tag_ = 0;
};

static_assert(sizeof(Value) == 16 && std::is_trivially_copyable_v<Value>);

/// "null", "a boolean", "an integer", ... for messages.
std::string_view describe(Value::Kind kind);

}  // namespace freshet
