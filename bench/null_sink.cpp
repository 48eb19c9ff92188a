// A server that answers like OpenSearch and stores nothing, so that a benchmark times the client.
// It prints its URL, and ends when its standard input closes. `GET /_received` gives its counts.
// `PUT /_tape` has it keep each bulk's path and body, until `GET /_tape` fetches them.
// An argument delays every reply by that many milliseconds, as a distant server would.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <format>
#include <mutex>
#include <print>
#include <string>
#include <thread>
#include <utility>

#include <freshet/tests/support/http_server.hpp>

namespace {

using freshet::testing::HttpConnection;
using freshet::testing::HttpRequest;
using freshet::testing::HttpResponse;

constexpr const char* greeting =
    R"({"name":"null-sink","cluster_name":"null-sink","cluster_uuid":"null-sink",)"
    R"("version":{"distribution":"opensearch","number":"3.5.0"},)"
    R"("tagline":"The OpenSearch Project: https://opensearch.org/"})";

HttpResponse bad_request(std::string_view reason) {
  return {.status = 400,
          .body = std::format(
              R"({{"error":{{"type":"illegal_argument_exception","reason":"{}"}},"status":400}})",
              reason)};
}

HttpResponse settings(const HttpRequest& request) {
  const auto index = request.path().substr(1, request.path().find('/', 1) - 1);
  const std::string_view values = request.target.contains("flat_settings")
                                      ? R"({"index.uuid":"null-sink"})"
                                      : R"({"index":{"uuid":"null-sink"}})";
  return {.body = std::format(R"({{"{}":{{"settings":{}}}}})", index, values)};
}

// False if `text` has no whole line.
bool skip_line(std::string_view& text) {
  const auto end = text.find('\n');
  if (end == std::string_view::npos) return false;
  text.remove_prefix(end + 1);
  return true;
}

class NullSink {
 public:
  HttpResponse answer(const HttpRequest& request) {
    const auto path = request.path();
    if (request.is_bulk()) {
      if (taping_) record(request);
      return request.header("Content-Encoding") ? bulk(request.plain_body()) : bulk(request.body);
    }
    if (path == "/_tape") return switch_tape(request.method == "PUT");
    if (path == "/") return {.body = greeting};
    if (path == "/_received") {
      return {.body = std::format(R"({{"documents":{},"deletes":{},"bulks":{}}})",
                                  documents_.load(), deletes_.load(), bulks_.load())};
    }
    if (path.ends_with("/_refresh")) {
      return {.body = R"({"_shards":{"total":1,"successful":1,"failed":0}})"};
    }
    if (path.ends_with("/_count")) {
      return {.body = R"({"count":0,"_shards":{"total":1,"successful":1,"failed":0}})"};
    }
    if (path.contains("/_doc/")) {  // a checkpoint, which is accepted and forgotten
      return {.body = R"({"found":false,"_seq_no":0,"_primary_term":1})"};
    }
    if (request.method == "PUT") return {.body = R"({"acknowledged":true})"};
    if (request.method == "HEAD") return {};
    if (path.contains("/_settings")) return settings(request);
    return bad_request("the null sink does not serve this path");
  }

 private:
  void record(const HttpRequest& request) {
    const std::scoped_lock lock{tape_mutex_};
    tape_.append(request.path()).append("\n").append(request.plain_body());
  }

  HttpResponse switch_tape(bool on) {
    const std::scoped_lock lock{tape_mutex_};
    taping_ = on;
    return {.body = std::exchange(tape_, {})};
  }

  // The reply is what `filter_path=errors,items.*.status,items.*.error` leaves.
  HttpResponse bulk(std::string_view body) {
    // Elastic's clients refuse a reply without this header.
    HttpResponse response{.headers = {{"X-Elastic-Product", "Elasticsearch"}},
                          .body = R"({"errors":false,"items":[)"};
    auto& reply = response.body;
    reply.reserve(body.size() / 8);
    std::size_t documents = 0;
    std::size_t deletes = 0;
    do {
      bool has_source = true;
      if (body.starts_with(R"({"index")")) {
        reply += R"({"index":{"status":201}},)";
      } else if (body.starts_with(R"({"create")")) {
        reply += R"({"create":{"status":201}},)";
      } else if (body.starts_with(R"({"update")")) {
        reply += R"({"update":{"status":200}},)";
      } else if (body.starts_with(R"({"delete")")) {
        reply += R"({"delete":{"status":200}},)";
        has_source = false;
      } else {
        return bad_request("expected an action line");
      }
      if (!skip_line(body) || (has_source && !skip_line(body))) {
        return bad_request("the last item is incomplete");
      }
      ++(has_source ? documents : deletes);
    } while (!body.empty());
    reply.pop_back();
    reply += "]}";

    documents_ += documents;
    deletes_ += deletes;
    ++bulks_;
    return response;
  }

  std::atomic<std::size_t> documents_ = 0;
  std::atomic<std::size_t> deletes_ = 0;
  std::atomic<std::size_t> bulks_ = 0;
  std::atomic<bool> taping_ = false;
  std::mutex tape_mutex_;
  std::string tape_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::chrono::milliseconds delay{argc > 1 ? std::stoi(argv[1]) : 0};
  NullSink sink;
  const freshet::testing::HttpServer server(
      [&](const HttpRequest& request, HttpConnection& client, const std::stop_token&) {
        std::this_thread::sleep_for(delay);
        client.reply(request, sink.answer(request));
      });
  std::println("{}", server.port().url());
  if (std::fflush(stdout) != 0) return 1;
  while (std::getchar() != EOF) {
  }
}
