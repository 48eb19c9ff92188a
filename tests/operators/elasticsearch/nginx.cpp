#include <format>
#include <stdexcept>
#include <vector>

#include "nginx.hpp"

namespace freshet::testing {
namespace {

void make_certificate(const std::filesystem::path& stem, const std::vector<std::string>& extra) {
  std::vector<std::string> command{"openssl", "req", "-x509", "-days", "2", "-config", "/dev/null"};
  command.append_range(
      std::vector<std::string>{"-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj",
                               "/O=" + stem.filename().string(), "-keyout", stem.string() + ".key",
                               "-out", stem.string() + ".crt"});
  command.append_range(extra);
  if (const ProcessResult result = run_process(command); result.status != 0) {
    throw std::runtime_error{"openssl failed: " + result.err};
  }
}

// One process that keeps the test's user and writes only to its own folder, so root or not is
// alike.
constexpr std::string_view configuration = R"(
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  proxy_http_version 1.1;
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
  server {{
    listen {}{};
    {}
    location / {{ proxy_pass {}; }}
  }}
}}
)";

}  // namespace

Authority::Authority() {
  make_certificate(folder_ / "ca", {"-noenc", "-addext", "basicConstraints=critical,CA:TRUE"});
}

Authority::Identity Authority::issue(const std::string& names, const std::string& password) {
  const std::string stem = folder_ / std::to_string(++issued_);
  std::vector<std::string> extra{
      "-CA", certificate(), "-CAkey", folder_ / "ca.key", "-addext", "subjectAltName=" + names};
  extra.append_range(password.empty() ? std::vector<std::string>{"-noenc"}
                                      : std::vector<std::string>{"-passout", "pass:" + password});
  make_certificate(stem, extra);
  return {.certificate = stem + ".crt", .key = stem + ".key"};
}

Nginx::Nginx(std::string_view upstream, std::string_view directives,
             const std::optional<Authority::Identity>& identity)
    : tls_{identity.has_value()} {
  std::string server{directives};
  if (identity) {
    server +=
        std::format("ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate {}; ssl_certificate_key {};",
                    identity->certificate.string(), identity->key.string());
  }
  const auto file = folder_.write("nginx.conf", std::format(configuration, port_.address(),
                                                            tls_ ? " ssl" : "", server, upstream));
  process_.emplace(
      std::vector<std::string>{"nginx", "-e", "stderr", "-p", folder_.path(), "-c", file});
  if (!eventually([&] { return !process_->running() || is_listening(port()); }) ||
      !process_->running()) {
    throw std::runtime_error{"nginx did not start: " + process_->err()};
  }
}

std::string Nginx::url(std::string_view host) const {
  return std::format("{}://{}:{}", tls_ ? "https" : "http", host, port());
}

}  // namespace freshet::testing
