#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <freshet/operators/http/failure.hpp>

namespace freshet::http {

/// Reads the reply to one request from the bytes that it is handed, in bounded memory.
class ReplyParser {
 public:
  ReplyParser(HttpMethod method, std::size_t max_body_bytes);
  /// For a reply to GET whose body has any size, since the caller drains `body()` as it grows.
  ReplyParser();
  ReplyParser(const ReplyParser&) = delete;
  ReplyParser& operator=(const ReplyParser&) = delete;
  ~ReplyParser();

  Outcome<void> feed(std::string_view bytes);
  /// The peer has closed the connection, which ends a reply that states no length.
  Outcome<void> feed_end();

  [[nodiscard]] bool has_head() const;
  /// Once it has the head: the status and the headers.
  [[nodiscard]] HttpResponse head() const;
  /// What has come of the body and was not yet removed from here, with any gzip left on.
  [[nodiscard]] std::string& body();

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
