#include <freshet/tests/support/http.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <stdexcept>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <zlib.h>

#include <freshet/tests/support/port.hpp>

// Beast parses; the sockets are plain, because Asio's blocking calls have no timeout.

namespace freshet::testing {
namespace {

namespace beast = boost::beast;

constexpr std::size_t read_size = 64UZ * 1024;
constexpr timeval longest_silence{.tv_sec = 120};

bool same_name(std::string_view a, std::string_view b) { return beast::iequals(a, b); }

std::optional<std::string> find_header(const HttpHeaders& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (same_name(key, name)) return value;
  }
  return std::nullopt;
}

template <typename Value>
void set_option(const Descriptor& socket, int level, int name, const Value& value) {
  checked(::setsockopt(socket.get(), level, name, &value, sizeof value), "setsockopt");
}

// Appends up to `limit` bytes to `buffer`. False at the end of the stream.
bool receive_some(const Descriptor& socket, std::string& buffer, std::size_t limit, int flags = 0) {
  const auto used = buffer.size();
  ssize_t received = 0;
  buffer.resize_and_overwrite(used + limit, [&](char* data, std::size_t) {
    received = TEMP_FAILURE_RETRY(::recv(socket.get(), data + used, limit, flags));
    return used + static_cast<std::size_t>(std::max(received, 0Z));
  });
  return checked(received, "recv") > 0;
}

void send_all(const Descriptor& socket, std::string_view bytes, int flags = 0) {
  while (!bytes.empty()) {
    const auto sent =
        TEMP_FAILURE_RETRY(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | flags));
    bytes.remove_prefix(static_cast<std::size_t>(checked(sent, "send")));
  }
}

void send_message(const Descriptor& socket, std::string head, const HttpHeaders& headers,
                  std::string_view body) {
  for (const auto& [name, value] : headers) {
    if (same_name(name, "Content-Length") || same_name(name, "Transfer-Encoding")) continue;
    head.append(name).append(": ").append(value).append("\r\n");
  }
  if (!body.empty() && !find_header(headers, "Content-Type")) {
    head += "Content-Type: application/json\r\n";
  }
  head += "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n";
  send_all(socket, head, body.empty() ? 0 : MSG_MORE);
  send_all(socket, body);
}

// Reads one HttpRequest or HttpResponse.
template <typename Message>
class Reader final : public beast::http::basic_parser<std::same_as<Message, HttpRequest>> {
 public:
  Reader(const Descriptor& socket, std::string& unparsed, Message& message)
      : socket_(&socket), unparsed_(&unparsed), message_(&message) {
    message.headers.clear();
    message.body.clear();
    this->header_limit(read_size);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  // False if the stream ends first.
  bool read_head() {
    while (!this->is_header_done()) {
      if (!advance()) return false;
    }
    return true;
  }

  void read_body() {
    if (this->is_done()) return;
    if (const auto length = this->content_length()) {
      read_body_in_place(*length);
      return;
    }
    while (!this->is_done()) {
      if (advance()) continue;
      if (this->need_eof()) return;
      throw std::runtime_error("the connection closed inside an HTTP body");
    }
  }

 private:
  using Error = beast::error_code;
  using Text = beast::string_view;

  // Goes round the parser, so that the null sink copies each byte once.
  void read_body_in_place(std::size_t length) {
    auto& body = message_->body;
    body.assign(*unparsed_, 0, length);
    unparsed_->erase(0, length);
    while (body.size() < length) {
      if (!receive_some(*socket_, body, length - body.size(), MSG_WAITALL)) {
        throw std::runtime_error("the connection closed inside an HTTP body");
      }
    }
  }

  bool advance() {
    Error error = beast::http::error::need_more;
    if (!unparsed_->empty()) {
      error = {};
      unparsed_->erase(0, this->put(boost::asio::buffer(std::as_const(*unparsed_)), error));
    }
    if (error == beast::http::error::need_more)
      return receive_some(*socket_, *unparsed_, read_size);
    if (error) throw std::runtime_error("malformed HTTP: " + error.message());
    return true;
  }

  void on_request_impl(beast::http::verb, Text method, Text target, int, Error&) override {
    if constexpr (std::same_as<Message, HttpRequest>) {
      message_->method = method;
      message_->target = target;
    }
  }
  void on_response_impl(int status, Text, int, Error&) override {
    if constexpr (std::same_as<Message, HttpResponse>) message_->status = status;
  }
  void on_field_impl(beast::http::field, Text name, Text value, Error&) override {
    message_->headers.emplace_back(name, value);
  }
  std::size_t on_body_impl(Text bytes, Error&) override {
    message_->body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, Error& error) override {
    return on_body_impl(bytes, error);
  }
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  const Descriptor* socket_;
  std::string* unparsed_;
  Message* message_;
};

std::string gunzip(const std::string& packed) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  constexpr int gzip_only = 16 + MAX_WBITS;
  int result = inflateInit2(&stream, gzip_only);
  std::string plain;
  std::array<char, read_size> block{};
  while (result == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    result = ::inflate(&stream, Z_NO_FLUSH);
    plain.append(block.data(), block.size() - stream.avail_out);
  }
  ::inflateEnd(&stream);
  if (result != Z_STREAM_END) throw std::runtime_error("the body is not valid gzip");
  return plain;
}

}  // namespace

std::optional<std::string> HttpRequest::header(std::string_view name) const {
  return find_header(headers, name);
}

std::string_view HttpRequest::path() const {
  return std::string_view{target}.substr(0, target.find('?'));
}

std::string HttpRequest::plain_body() const {
  return header("Content-Encoding") == "gzip" ? gunzip(body) : body;
}

std::optional<std::string> HttpResponse::header(std::string_view name) const {
  return find_header(headers, name);
}

HttpConnection::HttpConnection(Descriptor socket) : socket_(std::move(socket)) {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
}

HttpConnection::HttpConnection(std::string_view url)
    : HttpConnection(connect_to(loopback_port(url))) {
  host_ = "127.0.0.1:" + std::to_string(loopback_port(url));
  set_option(socket_, SOL_SOCKET, SO_RCVTIMEO, longest_silence);
  set_option(socket_, SOL_SOCKET, SO_SNDTIMEO, longest_silence);
}

HttpResponse HttpConnection::call(const HttpRequest& request) {
  auto head = request.method + " " + request.target + " HTTP/1.1\r\n";
  if (!request.header("Host")) head += "Host: " + host_ + "\r\n";
  send_message(socket_, std::move(head), request.headers, request.body);

  HttpResponse response{.status = 100};
  while (response.status == 100) {
    Reader reader(socket_, unparsed_, response);
    reader.skip(request.method == "HEAD");
    if (!reader.read_head()) throw std::runtime_error("the connection closed without a reply");
    reader.read_body();
  }
  return response;
}

bool HttpConnection::receive(HttpRequest& request) {
  Reader reader(socket_, unparsed_, request);
  if (!reader.read_head()) return false;
  if (request.header("Expect")) send_all(socket_, "HTTP/1.1 100 Continue\r\n\r\n");
  reader.read_body();
  return true;
}

void HttpConnection::reply(const HttpRequest& request, const HttpResponse& response) {
  // Without a status, only the body is sent: a part of a reply, or one that breaks the rules.
  if (response.status == 0) return send_all(socket_, response.body);
  const auto status = beast::http::int_to_status(static_cast<unsigned>(response.status));
  const std::string reason = beast::http::obsolete_reason(status);
  send_message(socket_, "HTTP/1.1 " + std::to_string(response.status) + " " + reason + "\r\n",
               response.headers, request.method == "HEAD" ? std::string_view{} : response.body);
  if (request.header("Connection") == "close" || response.header("Connection") == "close") {
    shut_down();
  }
}

void HttpConnection::wait_for_close() {
  while (receive_some(socket_, unparsed_, read_size)) unparsed_.clear();
}

void HttpConnection::shut_down() { ::shutdown(socket_.get(), SHUT_RDWR); }

HttpResponse http_call(std::string_view url, const HttpRequest& request) {
  return HttpConnection(url).call(request);
}

std::uint16_t loopback_port(std::string_view url) {
  for (const std::string_view host : {"http://127.0.0.1:", "http://localhost:"}) {
    if (!url.starts_with(host)) continue;
    std::uint16_t port = 0;
    const auto [rest, error] = std::from_chars(url.begin() + host.size(), url.end(), port);
    if (error == std::errc{} && rest == url.end()) return port;
  }
  throw std::invalid_argument("expected http://127.0.0.1:PORT, not " + std::string(url));
}

}  // namespace freshet::testing
