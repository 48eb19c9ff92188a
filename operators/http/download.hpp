#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stop_token>

#include <freshet/operators/http/failure.hpp>
#include <freshet/operators/http/options.hpp>
#include <freshet/operators/http/request.hpp>

namespace freshet::http {

/// GET requests, one after another, whose replies are read as they arrive and may have any size.
/// It blocks the one thread that uses it, and never redirects. After `stop`, calls fail as
/// `cancelled`. Its errors do not name the server.
class Download {
 public:
  Download(HttpOptions options, std::stop_token stop);
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  /// Gives up what is left of the last reply, and returns the head of the next. The request's
  /// timeout holds for that head, and then for each silence in the body.
  HttpResult open(const Request& request);

  /// The next bytes of the body, with any gzip left on. Waits for the first only. Zero means that
  /// the body is whole.
  Outcome<std::size_t> read(std::span<char> into);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::http
