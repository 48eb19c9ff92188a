#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>

#include <freshet/topology/tuple.hpp>

namespace freshet {

// Stored values are their slots, then the data that they borrowed. A slot holds its data's offset
// from the first slot, so the bytes mean the same at any address and in any process.

/// A multiple of a slot's alignment.
inline std::size_t stored_size(Values values) {
  std::size_t size = values.size_bytes();
  for (const Value& value : values) size += value.data().size();
  return (size + alignof(Value) - 1) & ~(alignof(Value) - 1);
}

/// Writes `stored_size(values)` bytes, less padding, to aligned memory.
inline const Value* store_values(Values values, std::byte* memory) {
  auto* const slots = reinterpret_cast<Value*>(memory);
  Value* slot = slots;
  std::size_t offset = values.size_bytes();
  for (const Value& value : values) {
    const std::string_view data = value.data();
    std::construct_at(slot++, value.moved_by(offset - std::bit_cast<std::uintptr_t>(data.data())));
    if (data.empty()) continue;
    std::memcpy(memory + offset, data.data(), data.size());
    offset += data.size();
  }
  return slots;
}

}  // namespace freshet
