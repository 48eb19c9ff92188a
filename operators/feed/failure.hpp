#pragma once

#include <format>
#include <stdexcept>

namespace freshet::feed {

/// Why a round cannot be completed. It quotes neither a URL nor a reply, as both may hold secrets.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A failure that, unless the feed has answered before, means that a setting is wrong.
class Refusal : public Failure {
 public:
  using Failure::Failure;
};

template <class... Args>
[[noreturn]] void fail(std::format_string<const Args&...> format, const Args&... arguments) {
  throw Failure{std::format(format, arguments...)};
}

}  // namespace freshet::feed
