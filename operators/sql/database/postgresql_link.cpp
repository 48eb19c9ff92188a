#include <freshet/operators/sql/database/postgresql_link.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <initializer_list>
#include <ranges>
#include <utility>
#include <vector>

#include <openssl/x509.h>
#include <poll.h>

#include <freshet/topology/loopback.hpp>

namespace freshet::sql {
namespace {

constexpr int stop_check_milliseconds = 100;

/// By SQLSTATE. An error that has none is libpq's own, and is about the connection.
Fault fault_of(std::string_view state, Access access) {
  const auto among = [state](std::initializer_list<std::string_view> classes) {
    return std::ranges::any_of(classes, [state](auto start) { return state.starts_with(start); });
  };
  if (state == "08P01") return Fault::configuration;  // a placeholder without a value
  if (state.empty() || among({"08", "40", "53", "55P03", "57", "58", "72", "XX"}))
    return Fault::outage;
  if (state == "25006" && access == Access::write) return Fault::outage;  // read-only in a failover
  return among({"21", "22", "23", "44", "54000", "P0"}) ? Fault::value : Fault::configuration;
}

/// libpq gives no SQLSTATE for a failure to connect.
Fault fault_of_refusal(std::string_view message) {
  const bool mistake = std::ranges::any_of(
      std::initializer_list<std::string_view>{"password", "does not exist", "pg_hba.conf",
                                              "certificate", "invalid", "permission denied",
                                              "does not support SSL"},
      [message](std::string_view sign) { return message.contains(sign); });
  return mistake ? Fault::configuration : Fault::outage;
}

std::string_view field(const PGresult& result, int code) {
  const char* const text = PQresultErrorField(&result, code);
  return text == nullptr ? "" : text;
}

/// A setting of the URL, or else of its variable.
std::string_view setting(const PQconninfoOption* parsed, std::string_view name) {
  while (parsed->keyword != name) std::advance(parsed, 1);
  const char* const value = parsed->val != nullptr ? parsed->val : std::getenv(parsed->envvar);
  return value == nullptr ? "" : value;
}

/// A service file is not read here, so it may name any host.
bool may_leave_this_host(const PQconninfoOption* parsed) {
  const auto has_remote = [parsed](std::string_view name) {
    return std::ranges::any_of(std::views::split(setting(parsed, name), ','), [](auto part) {
      const std::string_view host{part};
      return !(host.empty() || host.starts_with('/') || host.starts_with('@') || is_loopback(host));
    });
  };
  return has_remote("host") || has_remote("hostaddr") || !setting(parsed, "service").empty();
}

/// The system's authorities, unless libpq is given others. By itself it would have none.
const char* default_authorities(const PQconninfoOption* parsed) {
  const char* const home = std::getenv("HOME");
  std::error_code unreachable;
  if (!setting(parsed, "sslrootcert").empty() || !setting(parsed, "service").empty() ||
      (home != nullptr &&
       std::filesystem::exists(std::format("{}/.postgresql/root.crt", home), unreachable))) {
    return nullptr;
  }
  const char* const file = std::getenv(X509_get_default_cert_file_env());
  return file != nullptr ? file : X509_get_default_cert_file();
}

}  // namespace

PostgresqlLink::PostgresqlLink(Dial dial) : dial_{std::move(dial)} {
  // libpq's own message would quote the URL.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed{
      PQconninfoParse(dial_.address.url.c_str(), nullptr), PQconninfoFree};
  if (!parsed) {
    raise(dial_, Fault::configuration,
          "the URL has a setting that libpq does not know, or a % that is not written as %25");
  }

  const std::string timeout = std::to_string(connect_timeout.count());
  std::vector<const char*> names;
  std::vector<const char*> values;
  const auto set = [&](const char* name, const char* value) {
    names.push_back(name);
    values.push_back(value);
  };
  set("connect_timeout", timeout.c_str());
  set("keepalives_idle", "30");
  set("keepalives_interval", "10");
  set("keepalives_count", "3");
  set("fallback_application_name",
      dial_.access == Access::read ? "freshet reader" : "freshet writer");
  // libpq's own default would trust any certificate, and go on in the clear without one.
  const std::string_view mode = setting(parsed.get(), "sslmode");
  const bool insists = mode.empty() && may_leave_this_host(parsed.get());
  if (insists) set("sslmode", "verify-full");
  if (insists || mode == "verify-full") set("sslrootcert", default_authorities(parsed.get()));
  set("dbname", dial_.address.url.c_str());  // overrides those before it
  set("password", dial_.address.password.c_str());
  set("client_encoding", "UTF8");
  set(nullptr, nullptr);
  handle_.reset(PQconnectdbParams(names.data(), values.data(), 1));
  if (PQstatus(handle_.get()) != CONNECTION_OK) {
    const std::string_view message = PQerrorMessage(handle_.get());
    const bool advises =
        insists && (message.contains("certificate") || message.contains("does not support SSL"));
    raise(dial_, fault_of_refusal(message),
          std::format("{} {}", message, advises ? tls_advice : ""));
  }
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
  PQsetnonblocking(handle_.get(), 1);
}

PGconn* PostgresqlLink::ready() {
  while (take_result()) {
  }
  return handle_.get();
}

void PostgresqlLink::sent(int status) {
  if (status == 0) lose(PQerrorMessage(handle_.get()));
  for (int unsent = 0; (unsent = PQflush(handle_.get())) != 0;) {
    if (unsent < 0) lose(PQerrorMessage(handle_.get()));
    await(POLLIN | POLLOUT);
  }
}

PostgresqlLink::Result PostgresqlLink::receive() {
  Result result = take_result();
  if (result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) fail(*result);
  return result;
}

PostgresqlLink::Result PostgresqlLink::take_result() {
  if (!handle_ || dial_.stop.stop_requested()) lose("the connection was lost");
  while (PQisBusy(handle_.get()) != 0) await(POLLIN);
  Result result{PQgetResult(handle_.get())};
  if (const ExecStatusType status = PQresultStatus(result.get());
      status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
    handle_.reset();  // it would give this result for ever
    raise(dial_, Fault::configuration, "COPY cannot be used as a query");
  }
  return result;
}

void PostgresqlLink::await(short events) {
  const auto deadline = std::chrono::steady_clock::now() + dial_.timeout;
  pollfd socket{.fd = PQsocket(handle_.get()), .events = events};
  while (socket.fd >= 0 && ::poll(&socket, 1, stop_check_milliseconds) <= 0) {
    if (dial_.stop.stop_requested() || std::chrono::steady_clock::now() >= deadline) {
      lose(std::format("no reply within {}", dial_.timeout));
    }
  }
  if (PQconsumeInput(handle_.get()) == 0) lose(PQerrorMessage(handle_.get()));
}

void PostgresqlLink::fail(const PGresult& result) {
  std::string message{field(result, PG_DIAG_MESSAGE_PRIMARY)};
  if (message.empty()) message = PQresultErrorMessage(&result);
  if (const auto hint = field(result, PG_DIAG_MESSAGE_HINT); !hint.empty()) {
    message += std::format(". {}", hint);
  }
  if (field(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR") lose(message);
  raise(dial_, fault_of(field(result, PG_DIAG_SQLSTATE), dial_.access), message);
}

void PostgresqlLink::lose(std::string_view reason) {
  const auto closing = std::move(handle_);  // which may own `reason`
  raise(dial_, Fault::outage, reason);
}

}  // namespace freshet::sql
