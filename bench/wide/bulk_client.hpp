#pragma once

#include <array>
#include <format>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

/// One blocking connection that posts bulks and reads only the status of each reply.
class BulkClient {
 public:
  /// `url` is "SCHEME://HOST:PORT". With a `ca_file`, the connection has TLS.
  BulkClient(const std::string& url, const std::string& ca_file)
      : stream_{BIO_new_connect(url.substr(url.rfind('/') + 1).c_str()), BIO_free_all} {
    require(BIO_do_connect(stream_.get()) == 1, "cannot connect");
    const int on = 1;
    ::setsockopt(static_cast<int>(BIO_get_fd(stream_.get(), nullptr)), IPPROTO_TCP, TCP_NODELAY,
                 &on, sizeof on);
    if (!ca_file.empty()) {
      const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls{SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free};
      require(SSL_CTX_load_verify_file(tls.get(), ca_file.c_str()) == 1, "cannot read the CA file");
      SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
      stream_.reset(BIO_push(BIO_new_ssl(tls.get(), 1), stream_.release()));
    }
  }

  void post(std::string_view bulk) {
    write(std::format(
        "POST /bench/_bulk?filter_path=errors,items.*.status,items.*.error HTTP/1.1\r\n"
        "Host: localhost\r\nContent-Type: application/x-ndjson\r\nContent-Length: {}\r\n\r\n",
        bulk.size()));
    write(bulk);

    reply_.clear();
    while (!reply_.contains("\r\n\r\n")) read_more();
    require(reply_.starts_with("HTTP/1.1 200"), "a bulk was refused");
    constexpr std::string_view length = "Content-Length:";
    const std::size_t size = reply_.find("\r\n\r\n") + 4 +
                             std::stoul(reply_.substr(reply_.find(length) + length.size(), 20));
    while (reply_.size() < size) read_more();
  }

 private:
  static void require(bool holds, const char* failure) {
    if (!holds) throw std::runtime_error{failure};
  }

  void write(std::string_view bytes) {
    for (std::size_t sent = 0; !bytes.empty(); bytes.remove_prefix(sent)) {
      require(BIO_write_ex(stream_.get(), bytes.data(), bytes.size(), &sent) == 1, "cannot send");
    }
  }

  void read_more() {
    std::size_t got = 0;
    require(BIO_read_ex(stream_.get(), block_.data(), block_.size(), &got) == 1, "no reply");
    reply_.append(block_.data(), got);
  }

  std::unique_ptr<BIO, decltype(&BIO_free_all)> stream_;
  std::array<char, 64UZ * 1024> block_{};
  std::string reply_;
};
