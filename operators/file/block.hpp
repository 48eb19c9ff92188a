#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/topology/origin.hpp>

namespace freshet::file {

/// One record, ready to be emitted or rejected.
struct Record {
  enum class Kind : std::uint8_t {
    document,
    broken,
    oversized,
    without_id,  ///< A valid object, with no member by the id field's name.
  };

  Kind kind = Kind::document;
  std::string_view text;  ///< The document, or what is wrong as it was read.
  std::string_view note;  ///< A document's id, or the reason for a dead letter.
  std::uint64_t line = 0;
  RecordKey key;
};

/// Consecutive records of one file, with the memory that they point into.
class Block {
 public:
  std::vector<Record> records;
  std::string file;  ///< Its name, for messages.
  /// The checkpoint after these records. Empty if there is none.
  std::string position;
  bool has_id_field = false;  ///< Some record has it, whatever its value.

  /// Keeps `buffer` alive, of which the records use `size` bytes.
  void share(std::shared_ptr<const char> buffer, std::size_t size) {
    buffer_ = std::move(buffer);
    shared_ = size;
  }

  /// A copy that lives as long as the block.
  std::string_view keep(std::string_view text) {
    auto* const copy = static_cast<char*>(copies_.allocate(text.size() + 1, 1));
    copied_ += text.size();
    return {copy, text.copy(copy, text.size())};
  }

  [[nodiscard]] bool full() const {
    return copied_ >= most_copied || records.size() >= most_records;
  }
  [[nodiscard]] std::size_t bytes() const {
    return shared_ + copied_ + (records.size() * sizeof(Record));
  }

 private:
  static constexpr std::size_t most_copied = std::size_t{384} << 10U;
  static constexpr std::size_t most_records = 4096;

  std::shared_ptr<const char> buffer_;
  std::pmr::monotonic_buffer_resource copies_;
  std::size_t shared_ = 0;
  std::size_t copied_ = 0;
};

}  // namespace freshet::file
