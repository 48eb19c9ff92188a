#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include <freshet/operators/http/failure.hpp>

namespace freshet::http {

/// Reads the reply to one request from the bytes that it is handed, in bounded memory.
class ReplyParser {
 public:
  ReplyParser(HttpMethod method, std::size_t max_body_bytes);
  ReplyParser(const ReplyParser&) = delete;
  ReplyParser& operator=(const ReplyParser&) = delete;
  ~ReplyParser();

  Outcome<void> feed(std::string_view bytes);
  /// The peer has closed the connection, which ends a reply that states no length.
  Outcome<void> feed_end();

  [[nodiscard]] bool done() const;
  /// Once done: whether another request may follow on the connection.
  [[nodiscard]] bool keep_alive() const;
  /// Once done: the reply, inflated.
  Outcome<HttpResponse> take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace freshet::http
