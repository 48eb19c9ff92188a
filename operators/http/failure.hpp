#pragma once

#include <expected>
#include <format>

#include <freshet/operators/http/message.hpp>

namespace freshet::http {

template <class T>
using Outcome = std::expected<T, HttpError>;

/// The client puts the server's name before the message.
template <class... Args>
std::unexpected<HttpError> failure(HttpError::Kind kind, std::format_string<const Args&...> format,
                                   const Args&... arguments) {
  return std::unexpected{HttpError{.kind = kind, .message = std::format(format, arguments...)}};
}

}  // namespace freshet::http
