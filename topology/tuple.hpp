#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/json/json.hpp>
#include <freshet/topology/origin.hpp>
#include <freshet/topology/value.hpp>

namespace freshet {

/// The names of a stream's values, in order.
class Fields : public std::vector<std::string> {
 public:
  Fields() = default;
  Fields(std::initializer_list<std::string> names) : vector{names} {}
  Fields(std::vector<std::string> names) : vector{std::move(names)} {}  // NOLINT(*-explicit-*)

  [[nodiscard]] std::optional<std::size_t> position(std::string_view name) const {
    for (std::size_t at = 0; at < size(); ++at) {
      if ((*this)[at] == name) return at;
    }
    return std::nullopt;
  }
  /// `[a, b]`, for messages.
  [[nodiscard]] std::string to_string() const;
};

/// The values of an emit: a braced list, or a vector or array of `Value`. Borrowed, like a span.
class Values : public std::span<const Value> {
 public:
  using span::span;
  Values(std::initializer_list<Value> values) : span{values.begin(), values.size()} {}
};

inline constexpr std::string_view default_stream = "default";

/// What the tuples of one stream have in common.
struct Schema {
  std::string component;
  std::string stream;
  Fields fields;

  /// The one equal schema that lives as long as the process, so that tuples can outlive a run.
  static const Schema& intern(Schema schema);
};

/// A list of named values. The one given to `execute` is valid until that returns; a copy is valid
/// for as long as it lives, on any thread, and keeps the batch that it arrived in alive.
class Tuple {
 public:
  using Owner = std::shared_ptr<const void>;

  /// Borrows `values`, one for each field of the interned `schema`.
  // The origin is copied by member: a wide copy of what was just written in parts stalls the core.
  Tuple(const Schema& schema, const Value* values, const Origin& origin = {},
        std::uint32_t sender = 0)
      : schema_{&schema},
        slots_{values},
        origin_{.source = origin.source,
                .epoch = origin.epoch,
                .sequence = origin.sequence,
                .ordinal = origin.ordinal,
                .key = {.high = origin.key.high, .low = origin.key.low}},
        sender_{sender} {}

  /// Reads, in place, values that `store_values` wrote into memory that `owner` keeps alive.
  Tuple(const Schema& schema, const Value* slots, const Origin& origin, std::uint32_t sender,
        const Owner& owner)
      : Tuple{schema, slots, origin, sender} {
    base_ = std::bit_cast<std::uintptr_t>(slots);
    lender_ = &owner;
  }

  Tuple(const Tuple& other);
  Tuple& operator=(const Tuple& other);
  Tuple(Tuple&&) noexcept = default;
  Tuple& operator=(Tuple&&) noexcept = default;
  ~Tuple() = default;

  [[nodiscard]] std::size_t size() const { return schema_->fields.size(); }

  /// An unknown position or name is a mistake in the topology, and throws `ConfigError`.
  template <std::integral Position>
  [[nodiscard]] Value operator[](Position position) const {
    const auto at = static_cast<std::size_t>(position);
    if (at >= size()) throw_no_field(std::to_string(position));
    return slots_[at].moved_by(base_);
  }
  [[nodiscard]] Value operator[](std::string_view field) const {
    if (const auto value = find(field)) return *value;
    throw_no_field(field);
  }
  [[nodiscard]] std::optional<Value> find(std::string_view field) const {
    const auto at = schema_->fields.position(field);
    return at ? std::optional{slots_[*at].moved_by(base_)} : std::nullopt;
  }
  [[nodiscard]] std::vector<Value> values() const;

  [[nodiscard]] const Schema& schema() const { return *schema_; }
  [[nodiscard]] const Fields& fields() const { return schema_->fields; }
  [[nodiscard]] const std::string& component() const { return schema_->component; }
  [[nodiscard]] const std::string& stream() const { return schema_->stream; }
  /// The id, unique in the topology, of the task that emitted this.
  [[nodiscard]] std::uint32_t sender() const { return sender_; }
  [[nodiscard]] const Origin& origin() const { return origin_; }

  /// An object with a member for each field. Never throws: what JSON cannot hold becomes a string.
  [[nodiscard]] Json to_json() const;

 private:
  [[noreturn]] void throw_no_field(std::string_view field) const;

  const Schema* schema_;
  const Value* slots_;
  std::uintptr_t base_ = 0;  // what the slots' offsets count from
  const Owner* lender_ = nullptr;
  Owner owner_;
  Origin origin_;
  std::uint32_t sender_;
};

}  // namespace freshet
