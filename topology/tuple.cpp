#include <freshet/topology/tuple.hpp>

#include <algorithm>
#include <format>
#include <list>
#include <mutex>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/stored_values.hpp>

namespace freshet {

std::string Fields::to_string() const {
  std::string text = "[";
  for (const std::string& name : *this) {
    if (&name != &front()) text += ", ";
    text += name;
  }
  return text + ']';
}

const Schema& Schema::intern(Schema schema) {
  static std::mutex mutex;
  static std::list<Schema> known;
  const std::scoped_lock lock{mutex};
  const auto found = std::ranges::find_if(known, [&](const Schema& other) {
    return other.component == schema.component && other.stream == schema.stream &&
           other.fields == schema.fields;
  });
  return found != known.end() ? *found : known.emplace_back(std::move(schema));
}

Tuple::Tuple(const Tuple& other)
    : schema_{other.schema_},
      slots_{other.slots_},
      base_{other.base_},
      owner_{other.lender_ != nullptr ? *other.lender_ : other.owner_},
      origin_{other.origin_},
      sender_{other.sender_} {
  if (owner_) return;
  const std::vector<Value> borrowed = other.values();
  auto memory = std::make_shared_for_overwrite<std::uint64_t[]>(  // NOLINT(*-avoid-c-arrays)
      stored_size(borrowed) / sizeof(std::uint64_t));
  slots_ = store_values(borrowed, reinterpret_cast<std::byte*>(memory.get()));
  base_ = std::bit_cast<std::uintptr_t>(slots_);
  owner_ = std::move(memory);
}

Tuple& Tuple::operator=(const Tuple& other) {
  if (this != &other) *this = Tuple{other};
  return *this;
}

std::vector<Value> Tuple::values() const {
  std::vector<Value> all;
  all.reserve(size());
  for (std::size_t at = 0; at < size(); ++at) all.push_back((*this)[at]);
  return all;
}

Json Tuple::to_json() const {
  JsonObject object;
  for (std::size_t at = 0; at < size(); ++at) {
    const Value value = (*this)[at];
    try {
      object.add(fields()[at], value);
    } catch (const BadRecord&) {
      object.add(fields()[at], value.borrows() ? to_base64(value.data()) : value.to_string());
    }
  }
  return Json{object.view()};
}

void Tuple::throw_no_field(std::string_view field) const {
  throw ConfigError{std::format(R"(there is no field "{}": "{}" emits {})", field, component(),
                                fields().to_string())};
}

}  // namespace freshet
