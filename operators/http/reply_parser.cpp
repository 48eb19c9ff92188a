#include <freshet/operators/http/reply_parser.hpp>

#include <limits>
#include <optional>
#include <string>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <freshet/operators/http/gzip.hpp>
#include <freshet/operators/http/make_room.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::http {
namespace {

namespace beast = boost::beast;
using Kind = HttpError::Kind;

/// A string body that sets no memory aside for more than the next megabytes of a stated length.
struct Body : beast::http::string_body {
  struct reader : beast::http::string_body::reader {  // NOLINT(*-identifier-naming): Beast's name
    using beast::http::string_body::reader::reader;

    void init(const boost::optional<std::uint64_t>& length, beast::error_code& error) {
      constexpr std::uint64_t most_reserved = 16U << 20U;
      beast::http::string_body::reader::init(std::min(length.value_or(0), most_reserved), error);
    }
  };
};

using Parser = beast::http::response_parser<Body>;

constexpr std::uint32_t max_head_bytes = 64U << 10U;
constexpr std::size_t max_quoted_bytes = 60;

/// Beast judges a head only once it is whole, and other protocols never send the blank line.
bool may_be_http(std::string_view start) {
  constexpr std::string_view mark = "HTTP/";
  return mark.starts_with(start.substr(0, mark.size()));
}

std::string first_line(std::string_view text) {
  return log::printable(text.substr(0, std::min(text.find_first_of("\r\n"), max_quoted_bytes)));
}

auto too_large(std::size_t limit) {
  return failure(Kind::reply_too_large,
                 "the reply is larger than {} bytes: ask for less, or raise max_reply_bytes",
                 limit);
}

}  // namespace

struct ReplyParser::State {
  HttpMethod method;
  std::size_t max_body_bytes;
  std::unique_ptr<Parser> parser;
  std::string unparsed;

  void expect_head() {
    parser = std::make_unique<Parser>();
    parser->header_limit(max_head_bytes);
    parser->body_limit(max_body_bytes);
    parser->skip(method == HttpMethod::head);
  }

  // One step a call: in eager mode, Beast 1.81 loses the error for a Content-Length over the limit.
  Outcome<void> parse(std::string_view& rest) {
    while (!rest.empty() && !parser->is_done()) {
      if (!parser->got_some() && !may_be_http(rest)) {
        return failure(Kind::not_http, "the answer is not HTTP: \"{}\"", first_line(rest));
      }
      if (parser->is_header_done()) make_room(parser->get().body(), rest.size(), max_body_bytes);
      beast::error_code error;
      rest.remove_prefix(parser->put(boost::asio::buffer(rest), error));
      if (error == beast::http::error::need_more) break;
      if (error == beast::http::error::body_limit) return too_large(max_body_bytes);
      if (error) return failure(Kind::not_http, "the reply is malformed: {}", error.message());
      if (parser->is_done() && parser->get().result_int() < 200) expect_head();
    }
    if (!parser->is_done() && rest.size() > max_head_bytes) {
      return failure(Kind::not_http, "the reply is malformed: a line has no end");
    }
    return {};
  }
};

ReplyParser::ReplyParser(HttpMethod method, std::size_t max_body_bytes)
    : state_{std::make_unique<State>(method, max_body_bytes)} {
  state_->expect_head();
}

ReplyParser::ReplyParser()
    : ReplyParser{HttpMethod::get, std::numeric_limits<std::size_t>::max()} {}

ReplyParser::~ReplyParser() = default;

Outcome<void> ReplyParser::feed(std::string_view bytes) {
  std::string& unparsed = state_->unparsed;
  std::string_view rest = unparsed.empty() ? bytes : unparsed.append(bytes);
  auto outcome = state_->parse(rest);
  unparsed = std::string{rest};
  return outcome;
}

Outcome<void> ReplyParser::feed_end() {
  Parser& parser = *state_->parser;
  if (!parser.got_some()) {
    return failure(Kind::connection_lost, "the connection was closed without a reply");
  }
  if (!parser.is_header_done() || !parser.need_eof()) {
    return failure(Kind::connection_lost, "the connection was closed in the middle of the reply");
  }
  beast::error_code error;
  parser.put_eof(error);
  if (error) return failure(Kind::connection_lost, "the reply was cut off: {}", error.message());
  return {};
}

bool ReplyParser::has_head() const { return state_->parser->is_header_done(); }

HttpResponse ReplyParser::head() const {
  const auto& message = state_->parser->get();
  HttpResponse response{.status = static_cast<int>(message.result_int())};
  for (const auto& field : message) {
    response.headers.emplace_back(field.name_string(), field.value());
  }
  return response;
}

std::string& ReplyParser::body() { return state_->parser->get().body(); }

bool ReplyParser::done() const { return state_->parser->is_done(); }

bool ReplyParser::keep_alive() const {
  return state_->parser->keep_alive() && state_->unparsed.empty();
}

Outcome<HttpResponse> ReplyParser::take() {
  HttpResponse response = head();
  response.body = std::move(body());
  const std::string_view encoding = response.header("Content-Encoding").value_or("");
  if (response.body.empty() || !beast::iequals(encoding, "gzip")) return response;
  auto inflated = gunzip(response.body, state_->max_body_bytes);
  if (!inflated) {
    if (inflated.error() == GunzipError::too_large) return too_large(state_->max_body_bytes);
    return failure(Kind::not_http, "the reply is malformed: its gzip is corrupt or cut off");
  }
  response.body = std::move(*inflated);
  return response;
}

}  // namespace freshet::http
