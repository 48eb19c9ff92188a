#include <freshet/operators/http/tls.hpp>

#include <format>
#include <string_view>
#include <system_error>

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <freshet/topology/errors.hpp>

namespace freshet::http {
namespace {

std::string reason(unsigned long error) {
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* const text = ERR_reason_error_string(error);
  return text == nullptr ? "unknown error" : text;
}

void require(bool succeeded, std::string_view step) {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (!succeeded) throw ConfigError{std::format("cannot {}: {}", step, reason(error))};
}

/// Stands in for OpenSSL's prompt, which would wait on the terminal.
int give_password(char* buffer, int size, int /*for_writing*/, void* password) {
  if (password == nullptr) return 0;
  return static_cast<int>(
      static_cast<const std::string*>(password)->copy(buffer, static_cast<std::size_t>(size)));
}

void load_identity(SSL_CTX* context, const TlsOptions& options) {
  const auto& certificate = options.certificate_file;
  const auto& key = options.key_file.empty() ? certificate : options.key_file;
  if (certificate.empty()) throw ConfigError{"tls.key_file needs a tls.certificate_file"};
  std::string password = options.key_password.reveal();
  SSL_CTX_set_default_passwd_cb(context, give_password);
  SSL_CTX_set_default_passwd_cb_userdata(context, &password);
  require(SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) == 1,
          std::format("load the client certificate {} as PEM", certificate.string()));
  require(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(context) == 1,
          std::format("use the key in {} (it must be PEM, match the certificate, and have its "
                      "tls.key_password if it is encrypted)",
                      key.string()));
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
}

}  // namespace

TlsContext::Context TlsContext::load() const {
  Context context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  require(context && SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1,
          "set up TLS");
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (options_.ca_file.empty()) {
    require(SSL_CTX_set_default_verify_paths(context.get()) == 1, "load the system's authorities");
  } else {
    require(SSL_CTX_load_verify_file(context.get(), options_.ca_file.c_str()) == 1,
            std::format("load the CA file {} as PEM", options_.ca_file.string()));
    // What the user names is trusted, also if it is an intermediate authority.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
  }
  if (!options_.certificate_file.empty() || !options_.key_file.empty()) {
    load_identity(context.get(), options_);
  }
  return context;
}

TlsContext::FileTimes TlsContext::file_times() const {
  std::error_code left_to_load;
  return {last_write_time(options_.ca_file, left_to_load),
          last_write_time(options_.certificate_file, left_to_load),
          last_write_time(options_.key_file, left_to_load)};
}

TlsSession TlsContext::new_session(const std::string& host) {
  if (const FileTimes times = file_times(); !context_ || times != loaded_times_) {
    context_ = load();
    loaded_times_ = times;
  }
  TlsSession session{SSL_new(context_.get()), SSL_free};
  require(session != nullptr, "start a TLS session");
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session.get()), host.c_str()) != 1) {
    // Certificates and SNI leave out the dot that ends an absolute name.
    std::string name = host.substr(0, host.find_last_not_of('.') + 1);
    SSL_set_hostflags(session.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    require(!name.empty() && SSL_set1_host(session.get(), name.c_str()) == 1 &&
                SSL_ctrl(session.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                         name.data()) == 1,
            "use the host's name for TLS");
  }
  return session;
}

std::string explain_tls_failure(const SSL* session, unsigned long error) {
  const long verdict = SSL_get_verify_result(session);
  const auto refused = [&](std::string_view advice) {
    return std::format("its certificate is refused ({}): {}",
                       X509_verify_cert_error_string(verdict), advice);
  };
  switch (verdict) {
    case X509_V_OK:
      break;
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return refused("connect by a name or address that the certificate lists");
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return refused("renew it, or check this machine's clock");
    default:
      return refused("give the authority that signed it as the CA file");
  }
  const int code = ERR_GET_REASON(error);
  if (code == SSL_R_WRONG_VERSION_NUMBER || code == SSL_R_PACKET_LENGTH_TOO_LONG) {
    return "it does not speak TLS: check the port, or use http://";
  }
  const bool from_peer = code > SSL_AD_REASON_OFFSET;
  return std::format("TLS failed ({}){}", reason(error),
                     from_peer ? ": check whether it wants a client certificate, and which" : "");
}

}  // namespace freshet::http
