#include <freshet/operators/feed/fetcher.hpp>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include <freshet/operators/feed/failure.hpp>
#include <freshet/operators/file/bytes/sources.hpp>
#include <freshet/operators/http/link.hpp>
#include <freshet/topology/backoff.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet::feed {
namespace {

using namespace std::chrono_literals;
using Kind = HttpError::Kind;

constexpr int max_redirects = 10;
/// How often a run that must end waits for one page.
constexpr int max_waits = 5;

HttpOptions own_options(HttpOptions http) {
  http.gzip = true;
  const auto is_accept = [](std::string_view name) { return http::same_word(name, "Accept"); };
  if (std::ranges::none_of(http.headers | std::views::keys, is_accept)) {
    http.headers.emplace_back("Accept", Secret::literal("application/json, */*;q=0.1"));
  }
  return http;
}

HttpOptions foreign_options(HttpOptions http) {
  http.headers.clear();
  http.tls = {.ca_file = http.tls.ca_file};
  return own_options(std::move(http));
}

[[noreturn]] void throw_error(const HttpError& error) {
  if (error.kind == Kind::cancelled) throw file::Interrupted{};
  // What such a peer says first may be an echo of the request.
  if (error.kind == Kind::not_http) throw Refusal{"the answer is not well-formed HTTP"};
  if (error.kind == Kind::invalid_request || error.kind == Kind::tls) throw Refusal{error.message};
  throw Failure{error.message};
}

class BodySource final : public file::ByteSource {
 public:
  explicit BodySource(http::Download& download) : download_{download} {}

  std::size_t read(std::span<char> into) override {
    const auto size = download_.read(into);
    if (size) return *size;
    if (size.error().kind == Kind::cancelled) throw file::Interrupted{};
    fail("the reply is cut off: {}", size.error().message);
  }

 private:
  http::Download& download_;
};

}  // namespace

Fetcher::Fetcher(const FeedOptions& options, OnWaiting on_waiting, std::stop_token stop)
    : options_{options},
      on_waiting_{std::move(on_waiting)},
      stop_{std::move(stop)},
      home_{Url::parse(options.url)},
      own_{own_options(options.http), stop_} {}

Fetcher::Page Fetcher::open(const Url& url) {
  Backoff backoff{1s, 1min};
  for (int waits = 0;; ++waits) {
    Page page = open_redirected(url);
    const int status = page.head.status;
    const auto asked = page.head.retry_after();
    const bool is_busy = status == 429 || (status >= 500 && asked);
    if (!is_busy || (waits == max_waits && options_.poll != Poll::forever)) {
      require_success(page);
      return page;
    }
    const auto unasked = std::chrono::ceil<std::chrono::milliseconds>(backoff.next());
    // A server that says "at once" each time must not make this spin.
    const auto time = asked && (*asked > 0s || waits == 0) ? *asked : unasked;
    pause(std::min(time, options_.max_retry_after), status);
  }
}

Fetcher::Page Fetcher::open_redirected(Url url) {
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    HttpResponse head = ask(url);
    const auto location = head.header("Location");
    if (!location || !std::ranges::contains(std::array{301, 302, 303, 307, 308}, head.status)) {
      return {.url = std::move(url), .head = std::move(head)};
    }
    url = follow(url, *location);
  }
  fail("it redirects more than {} times", max_redirects);
}

HttpResponse Fetcher::ask(const Url& url) {
  http::Request request{
      .origin = url.origin, .target = http::target_of(url), .timeout = options_.timeout};
  if (url.origin == home_.origin) {
    request.auth = home_.credentials ? *home_.credentials : options_.auth;
    current_ = &own_;
  } else {
    if (!foreign_) foreign_.emplace(foreign_options(options_.http), stop_);
    current_ = &*foreign_;
  }
  HttpResult head = current_->open(request);
  if (head) return *std::move(head);
  if (current_ != &own_) head.error().message.insert(0, url.origin.display() + ": ");
  throw_error(head.error());
}

void Fetcher::pause(std::chrono::milliseconds time, int status) {
  on_waiting_(std::format("the feed at {} answered HTTP {}, and is left alone for {:g} s",
                          home_.origin.display(), status,
                          std::chrono::duration<double>{time}.count()));
  if (!sleep_for(time, stop_)) throw file::Interrupted{};
  on_waiting_({});
}

void Fetcher::require_success(const Page& page) const {
  const int status = page.head.status;
  if ((status == 401 || status == 403) && page.url.origin != home_.origin) {
    throw Refusal{
        std::format("it led to {}, which answered HTTP {}: credentials are not sent "
                    "to another origin",
                    page.url.origin.display(), status)};
  }
  if (status == 401 || status == 403) {
    throw Refusal{std::format("it answered HTTP {}: check the credentials", status)};
  }
  if (status == 404) throw Refusal{"it answered HTTP 404: check the url"};
  // 202 is a promise and 206 a part, and neither says what has changed.
  if (status != 200 && status != 203 && status != 204) fail("it answered HTTP {}", status);
  const std::string_view encoding = page.head.header("Content-Encoding").value_or("");
  const auto is_used = [&](std::string_view name) { return http::same_word(encoding, name); };
  if (std::ranges::none_of(std::array{"", "identity", "gzip", "x-gzip"}, is_used)) {
    fail("the reply is encoded as {:.20?}, but only gzip was asked for", encoding);
  }
}

file::Window Fetcher::text() {
  return file::open_text(std::make_unique<BodySource>(*current_), options_.layout.encoding);
}

Url Fetcher::follow(const Url& base, std::string_view link) const {
  std::optional<Url> url = http::resolve_link(base, link);
  if (!url) fail("it gave a link or a redirect that is no http or https URL");
  if (base.origin.tls && !url->origin.tls) {
    fail("it leads from https to {}, which is not encrypted", url->origin.display());
  }
  if (url->origin != home_.origin && !options_.origins.empty() &&
      !std::ranges::contains(options_.origins, url->origin)) {
    fail("it leads to {}, which is not among the origins", url->origin.display());
  }
  return *std::move(url);
}

}  // namespace freshet::feed
