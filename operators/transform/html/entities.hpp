#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace freshet::transform {

/// Decodes HTML's character references, by Gumbo, and remembers the answers.
class Entities {
 public:
  /// Takes from `html` its leading `&` and whatever could be a reference with it, and gives their
  /// text, which lasts until the next call.
  std::string_view take(std::string_view& html);

 private:
  std::map<std::string, std::string, std::less<>> known_;
};

}  // namespace freshet::transform
