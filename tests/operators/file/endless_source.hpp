#pragma once

#include <cstring>
#include <span>
#include <string_view>

#include <freshet/operators/file/bytes/window.hpp>

namespace freshet::testing {

/// Gives `start`, and then `filler` for ever.
class EndlessSource final : public file::ByteSource {
 public:
  EndlessSource(std::string_view start, char filler) : start_{start}, filler_{filler} {}

  std::size_t read(std::span<char> into) override {
    std::memset(into.data(), filler_, into.size());
    start_.remove_prefix(start_.copy(into.data(), into.size()));
    return into.size();
  }

 private:
  std::string_view start_;
  char filler_;
};

}  // namespace freshet::testing
