#include <freshet/operators/sql/database/mysql_link.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <mutex>
#include <utility>

#include <errmsg.h>
#include <fcntl.h>
#include <mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#include <freshet/operators/sql/database/spelling.hpp>
#include <freshet/topology/loopback.hpp>

namespace freshet::sql {
namespace {

constexpr unsigned mysql_check_violated = 3819;  // MariaDB has another number

Fault fault_of(unsigned code, std::string_view state, Fault otherwise) {
  switch (code) {
    case ER_NON_UNIQ_ERROR:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
    case CR_AUTH_PLUGIN_CANNOT_LOAD:
      return Fault::configuration;
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case WARN_DATA_TRUNCATED:
    case ER_CANT_AGGREGATE_2COLLATIONS:  // text that the column's character set cannot hold
    case ER_CANT_AGGREGATE_3COLLATIONS:
    case ER_CANT_AGGREGATE_NCOLLATIONS:
    case mysql_check_violated:
      return Fault::value;
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_MAX_PREPARED_STMT_COUNT_REACHED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_OPTION_PREVENTS_STATEMENT:  // read-only in a failover
      return Fault::outage;
    default:
      break;
  }
  const std::string_view kind = state.substr(0, 2);
  const bool of_client = (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || code == 0;
  if (of_client || kind == "08" || kind == "40" || kind == "70") return Fault::outage;
  if (kind == "21" || kind == "22" || kind == "23" || kind == "45") return Fault::value;
  return kind == "28" || kind == "3D" || kind == "42" ? Fault::configuration : otherwise;
}

constexpr auto file_settings =
    std::to_array<std::pair<std::string_view, mysql_option>>({{"sslrootcert", MYSQL_OPT_SSL_CA},
                                                              {"sslcert", MYSQL_OPT_SSL_CERT},
                                                              {"sslkey", MYSQL_OPT_SSL_KEY}});

std::pair<std::string, unsigned> host_and_port(std::string_view hosts) {
  const std::size_t colon = std::min(hosts.find(':', hosts.rfind(']') + 1), hosts.size());
  std::string_view host = hosts.substr(0, colon);
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  return {std::string{host},
          colon < hosts.size() ? to_number<unsigned>(hosts.substr(colon + 1)).value_or(0) : 0};
}

/// Whether TLS is required although no setting asks for it.
bool insists_on_tls(const Address& address) {
  const std::string host = host_and_port(address.hosts).first;
  return !address.settings.contains("sslmode") && !address.settings.contains("socket") &&
         !host.empty() && !is_loopback(host);
}

}  // namespace

MysqlLink::MysqlLink(Dial dial) : dial_{std::move(dial)} {
  static std::once_flag started;  // `mysql_init` would do it, but not safely for several threads
  std::call_once(started, [] { mysql_library_init(0, nullptr, nullptr); });
  handle_.reset(mysql_init(nullptr));
  set_options();

  const Address& address = dial_.address;
  const auto [host, port] = host_and_port(address.hosts);
  const auto path = address.settings.find("socket");
  const bool local = path != address.settings.end();
  const unsigned protocol = local ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  mysql_options(handle_.get(), MYSQL_OPT_PROTOCOL, &protocol);
  if (mysql_real_connect(handle_.get(), local ? "localhost" : host.c_str(), address.user.c_str(),
                         address.password.c_str(),
                         address.database.empty() ? nullptr : address.database.c_str(), port,
                         local ? path->second.c_str() : nullptr, 0) == nullptr) {
    if (mysql_errno(handle_.get()) != CR_SSL_CONNECTION_ERROR) fail(Fault::outage);
    raise(dial_, Fault::configuration,
          std::format("{} {}", mysql_error(handle_.get()),
                      insists_on_tls(address) ? tls_advice : ""));
  }
  socket_ = ::fcntl(mysql_get_socket(handle_.get()), F_DUPFD_CLOEXEC, 0);
  on_stop_.emplace(dial_.stop, [this] { ::shutdown(socket_, SHUT_RDWR); });
}

MysqlLink::~MysqlLink() {
  on_stop_.reset();
  // Closing the statement would read all the rows that are left.
  if (handle_->status != MYSQL_STATUS_READY) ::shutdown(socket_, SHUT_RDWR);
  ::close(socket_);
}

void MysqlLink::set_options() {
  const auto set = [this](mysql_option option, const auto& value) {
    mysql_options(handle_.get(), option, &value);
  };
  const auto seconds = [](auto time) {
    return static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(time).count());
  };
  set(MYSQL_OPT_CONNECT_TIMEOUT, seconds(connect_timeout));
  set(MYSQL_OPT_READ_TIMEOUT, seconds(dial_.timeout));
  set(MYSQL_OPT_WRITE_TIMEOUT, seconds(dial_.timeout));
  set(MYSQL_OPT_LOCAL_INFILE, 0U);  // else a server could ask for any file of this host
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");

  bool tls = insists_on_tls(dial_.address);
  for (const auto& [name, value] : dial_.address.settings) {
    const auto* const file =
        std::ranges::find(file_settings, name, [](const auto& entry) { return entry.first; });
    if (file != file_settings.end()) {
      mysql_options(handle_.get(), file->second, value.c_str());
      tls = true;
    } else if (name == "sslmode" && (value == "verify-full" || value == "require")) {
      tls = true;
    } else if (name != "socket" && (name != "sslmode" || value != "disable")) {
      raise(dial_, Fault::configuration,
            "the URL has an unknown setting: there are sslmode (verify-full or disable), "
            "sslrootcert, sslcert, sslkey and socket");
    }
  }
  // Unless it is to verify, the library goes on in the clear with a server that offers no TLS.
  set(MYSQL_OPT_SSL_ENFORCE, static_cast<my_bool>(tls));
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(tls));
}

void MysqlLink::begin_call() {
  if (dial_.stop.stop_requested()) throw Cancelled{};
  statement_.reset();
}

void MysqlLink::run(const std::string& sql) {
  begin_call();
  if (mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) fail(Fault::outage);
  mysql_free_result(mysql_use_result(handle_.get()));
  if (mysql_errno(handle_.get()) != 0) fail(Fault::outage);
}

MYSQL_STMT* MysqlLink::prepare(const std::string& sql) {
  begin_call();
  statement_.reset(mysql_stmt_init(handle_.get()));
  if (!statement_ || mysql_stmt_prepare(statement_.get(), sql.data(), sql.size()) != 0) {
    fail(Fault::configuration);
  }
  return statement_.get();
}

void MysqlLink::fail(Fault otherwise) {
  if (MYSQL_STMT* const statement = statement_.get();
      statement != nullptr && mysql_stmt_errno(statement) != 0) {
    raise(dial_, fault_of(mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement), otherwise),
          mysql_stmt_error(statement));
  }
  raise(dial_, fault_of(mysql_errno(handle_.get()), mysql_sqlstate(handle_.get()), otherwise),
        mysql_error(handle_.get()));
}

}  // namespace freshet::sql
