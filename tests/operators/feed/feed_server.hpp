#pragma once

#include <format>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <freshet/tests/support/http_server.hpp>

namespace freshet::testing {

inline void send_raw(HttpConnection& client, std::string_view bytes) {
  client.reply({}, {.status = 0, .body = std::string{bytes}});
}

/// A feed on loopback that gives each target the answer set for it, and any other a 404.
class FeedServer {
 public:
  using Answer = HttpServer::Handler;

  void on(const std::string& target, Answer answer) {
    const std::scoped_lock lock{mutex_};
    answers_[target] = std::move(answer);
  }
  void on(const std::string& target, HttpResponse response) {
    on(target, [response = std::move(response)](const auto& request, auto& client, const auto&) {
      client.reply(request, response);
    });
  }
  void serve(const std::string& target, std::string body) {
    on(target, HttpResponse{.body = std::move(body)});
  }
  /// Sends `bytes` in place of a reply, and closes the connection.
  void break_off(const std::string& target, std::string bytes) {
    on(target, [bytes = std::move(bytes)](const auto&, auto& client, const auto&) {
      send_raw(client, bytes);
      client.shut_down();
    });
  }

  [[nodiscard]] std::string url(std::string_view path = {}) const {
    return server_.port().url() + std::string{path};
  }
  [[nodiscard]] std::vector<HttpRequest> requests() const {
    const std::scoped_lock lock{mutex_};
    return requests_;
  }
  [[nodiscard]] std::vector<std::string> targets() const {
    std::vector<std::string> all;
    for (const HttpRequest& request : requests()) all.push_back(request.target);
    return all;
  }
  [[nodiscard]] std::size_t connections() const { return server_.connections_accepted(); }

  static constexpr std::string_view chunked_head =
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  /// An empty one ends the body.
  static std::string chunk(std::string_view text) {
    return std::format("{:x}\r\n{}\r\n", text.size(), text);
  }

 private:
  Answer answer_to(const HttpRequest& request) {
    const std::scoped_lock lock{mutex_};
    requests_.push_back(request);
    const auto found = answers_.find(request.target);
    return found == answers_.end() ? nullptr : found->second;
  }

  mutable std::mutex mutex_;
  std::map<std::string, Answer> answers_;
  std::vector<HttpRequest> requests_;
  HttpServer server_{[this](const HttpRequest& request, HttpConnection& client, const auto& stop) {
    const Answer answer = answer_to(request);
    answer ? answer(request, client, stop) : client.reply(request, {.status = 404});
  }};
};

/// An item that indexes the document `{"id":ID,"n":N}`.
inline std::string put(int id, int n = 0) {
  return std::format(R"({{"action":"index","doc":{{"id":{},"n":{}}}}})", id, n);
}
inline std::string drop(int id) { return std::format(R"({{"action":"delete","id":{}}})", id); }

/// A reply with its cursor at `until`, its items at `changes` and any link at `next`.
inline std::string page(std::string_view cursor, std::string_view items = {},
                        std::string_view next = {}) {
  return std::format(R"({{"until":"{}","changes":[{}],"next":"{}"}})", cursor, items, next);
}

}  // namespace freshet::testing
