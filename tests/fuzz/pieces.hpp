#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <freshet/operators/file/bytes/window.hpp>

namespace freshet::fuzz {

/// Gives no more than one piece to a read.
inline std::unique_ptr<file::ByteSource> source_of(std::vector<std::string> pieces) {
  class Source final : public file::ByteSource {
   public:
    explicit Source(std::vector<std::string> pieces) : pieces_{std::move(pieces)} {}

    std::size_t read(std::span<char> into) override {
      while (rest_.empty() && next_ < pieces_.size()) rest_ = pieces_[next_++];
      const std::size_t size = rest_.copy(into.data(), into.size());
      rest_.remove_prefix(size);
      return size;
    }

   private:
    std::vector<std::string> pieces_;
    std::size_t next_ = 0;
    std::string_view rest_;
  };
  return std::make_unique<Source>(std::move(pieces));
}

}  // namespace freshet::fuzz
