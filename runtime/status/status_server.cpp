#include <freshet/runtime/status/status_server.hpp>

#include <format>
#include <string_view>

#include <freshet/runtime/status/access.hpp>
#include <freshet/runtime/status/board.hpp>
#include <freshet/runtime/status/http_server.hpp>
#include <freshet/runtime/status/page.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {

using runtime::HttpServer;

/// Decides what each request gets.
class StatusServer::Site {
 public:
  explicit Site(const StatusOptions& options)
      : access_{options},
        server_{access_.host(), access_.port(),
                [this](const HttpServer::Request& request) { return answer(request); }} {}

  [[nodiscard]] std::string url() const { return "http://" + server_.address(); }
  [[nodiscard]] runtime::Board& board() { return board_; }

 private:
  HttpServer::Reply answer(const HttpServer::Request& request) {
    if (!access_.knows_host(request.host)) {
      return {.status = 403,
              .body = "This server does not go by that name: add it with --status-host NAME.\n"};
    }
    if (request.method != "GET" && request.method != "HEAD") {
      return {.status = 405, .headers = {{"Allow", "GET, HEAD"}}, .body = "It is read-only.\n"};
    }
    if (request.path == "/healthz") return {.body = "alive\n"};
    if (request.path == "/readyz") {
      // Anyone may ask, so the reason is left out.
      const runtime::Diagnosis diagnosis = board_.diagnosis();
      return {.status = diagnosis.ready() ? 200U : 503U,
              .body = std::format("{}\n", diagnosis.state_name())};
    }
    if (!access_.admits(request.authorization)) {
      return {.status = 401,
              .headers = {{"WWW-Authenticate", R"(Basic realm="Freshet", charset="UTF-8")"}},
              .body = "Give the status token as a bearer token, or as the password of any user.\n"};
    }
    return content_at(request.path);
  }

  HttpServer::Reply content_at(std::string_view path) {
    if (path == "/api/status") return {.type = "application/json", .body = board_.json()};
    if (path == "/metrics") {
      return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = board_.metrics()};
    }
    if (const auto file = runtime::page_file(path)) {
      return {.type = file->type,
              .headers = {{"Content-Security-Policy", runtime::page_policy}},
              .body = std::string{file->content}};
    }
    return {.status = 404, .body = "Try /, /api/status, /metrics, /healthz or /readyz.\n"};
  }

  runtime::Access access_;
  runtime::Board board_;
  HttpServer server_;  // last, so that it stops first
};

StatusServer::StatusServer(const StatusOptions& options) : site_{std::make_unique<Site>(options)} {
  log::info("the status page is at {}/", url());
}

StatusServer::~StatusServer() = default;

std::string StatusServer::url() const { return site_->url(); }
runtime::Board& StatusServer::board() { return site_->board(); }

}  // namespace freshet
