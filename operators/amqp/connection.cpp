#include <freshet/operators/amqp/connection.hpp>

#include <format>
#include <utility>

#include <proton/condition.h>
#include <proton/connection.h>
#include <proton/event.h>
#include <proton/link.h>
#include <proton/sasl.h>
#include <proton/session.h>
#include <proton/ssl.h>
#include <proton/transport.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/origin.hpp>
#include <freshet/topology/unreachable.hpp>

namespace freshet::amqp {
namespace {

constexpr std::chrono::seconds closing_limit{10};
constexpr std::chrono::seconds steady_after{5};
constexpr std::uint32_t frame_bytes = 128 * 1024;

using Transport = std::unique_ptr<pn_transport_t, decltype(&pn_transport_free)>;

void secure(pn_transport_t* transport, const TlsOptions& tls, const std::string& host) {
  const std::unique_ptr<pn_ssl_domain_t, decltype(&pn_ssl_domain_free)> domain{
      pn_ssl_domain(PN_SSL_MODE_CLIENT), pn_ssl_domain_free};
  if (!tls.ca_file.empty() &&
      pn_ssl_domain_set_trusted_ca_db(domain.get(), tls.ca_file.c_str()) != 0) {
    throw ConfigError{std::format("{} holds no certificates in PEM", tls.ca_file.string())};
  }
  if (!tls.certificate_file.empty()) {
    const auto& key_file = tls.key_file.empty() ? tls.certificate_file : tls.key_file;
    if (pn_ssl_domain_set_credentials(domain.get(), tls.certificate_file.c_str(), key_file.c_str(),
                                      tls.key_password.reveal().c_str()) != 0) {
      throw ConfigError{
          std::format("the certificate {} cannot be used: check it, its key and the "
                      "key's password",
                      tls.certificate_file.string())};
    }
  }
  if (pn_ssl_domain_set_peer_authentication(domain.get(), PN_SSL_VERIFY_PEER_NAME, nullptr) != 0 ||
      pn_ssl_init(pn_ssl(transport), domain.get(), nullptr) != 0 ||
      pn_ssl_set_peer_hostname(pn_ssl(transport), host.c_str()) != 0) {
    throw ConfigError{"Proton cannot set up TLS"};
  }
}

Transport transport_for(const AmqpConfig& config, const Url& url, bool logs_in) {
  Transport transport{pn_transport(), pn_transport_free};
  pn_transport_set_idle_timeout(transport.get(),
                                static_cast<pn_millis_t>(config.idle_timeout.count()));
  pn_transport_set_max_frame(transport.get(), frame_bytes);
  if (url.origin.tls) secure(transport.get(), config.tls, url.origin.host);
  pn_sasl_t* const sasl = pn_sasl(transport.get());
  // With a user, nothing but that user will do.
  pn_sasl_allowed_mechs(sasl, logs_in                               ? "PLAIN"
                              : config.tls.certificate_file.empty() ? "ANONYMOUS"
                                                                    : "EXTERNAL ANONYMOUS");
  pn_sasl_set_allow_insecure_mechs(sasl, true);
  return transport;
}

/// A broker that refuses a link first answers with one that has no queue.
bool has_queue(pn_link_t* link) {
  return pn_terminus_get_type(pn_link_is_sender(link)
                                  ? pn_link_remote_target(link)
                                  : pn_link_remote_source(link)) != PN_UNSPECIFIED;
}

std::string closing_reason(pn_event_t* event) {
  const std::string reason =
      describe(pn_event_type(event) == PN_CONNECTION_REMOTE_CLOSE
                   ? pn_connection_remote_condition(pn_event_connection(event))
               : pn_event_type(event) == PN_SESSION_REMOTE_CLOSE
                   ? pn_session_remote_condition(pn_event_session(event))
                   : pn_link_remote_condition(pn_event_link(event)));
  return reason.empty() ? "the broker closed the link" : reason;
}

}  // namespace

Url parse_url(std::string_view text) {
  const bool tls = text.starts_with("amqps://");
  const auto malformed = [] {
    return ConfigError{
        "an AMQP url is amqp://HOST[:PORT] or amqps://HOST[:PORT], with any USER:PASSWORD@ "
        "percent-encoded; the queue and the virtual host have settings of their own"};
  };
  if (!tls && !text.starts_with("amqp://")) throw malformed();
  text.remove_prefix(text.find("//") + 2);
  if (text.ends_with('/')) text.remove_suffix(1);
  if (text.find_first_of("/?#") != std::string_view::npos) throw malformed();
  try {
    Url url = Url::parse(text, tls ? 5671 : 5672);
    url.origin.tls = tls;
    return url;
  } catch (const ConfigError&) {
    throw malformed();
  }
}

std::string display(const Url& url) {
  const std::string as_http = url.origin.display();
  return "amqp" + as_http.substr(std::string_view{"http"}.size());
}

std::string describe(pn_condition_t* condition) {
  if (!pn_condition_is_set(condition)) return {};
  const char* const description = pn_condition_get_description(condition);
  return std::format("{}: {:.400}", pn_condition_get_name(condition),
                     description == nullptr ? "no reason given" : description);
}

void name_queue(pn_terminus_t* terminus, const std::string& queue) {
  pn_terminus_set_address(terminus, queue.c_str());
  pn_terminus_set_durability(terminus, PN_CONFIGURATION);
  constexpr std::string_view capability = "queue";
  pn_data_put_symbol(pn_terminus_capabilities(terminus),
                     pn_bytes(capability.size(), capability.data()));
}

Connection::Connection(AmqpConfig config, Endpoint* endpoint)
    : config_{std::move(config)}, endpoint_{endpoint}, proactor_{pn_proactor(), pn_proactor_free} {
  if (!proactor_) throw FatalError{"Proton cannot start: the process may have too many open files"};
  for (const std::string& url : config_.urls) urls_.push_back(parse_url(url));
}

void Connection::stop() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  pn_proactor_interrupt(proactor_.get());
  thread_.join();
}

void Connection::start() {
  std::future<void> started = started_.get_future();
  thread_ = std::jthread{[this] { run(); }};
  started.get();
}

void Connection::wake() {
  if (!woken_.exchange(true)) pn_proactor_interrupt(proactor_.get());
}

void Connection::run() {
  connect();
  while (state_ != State::ended) {
    pn_event_batch_t* const batch = pn_proactor_wait(proactor_.get());
    // A connection may be touched only within a batch of its own.
    bool is_of_connection = false;
    while (pn_event_t* const event = pn_event_batch_next(batch)) {
      is_of_connection = pn_event_connection(event) != nullptr;
      handle(event);
    }
    if (is_of_connection && state_ == State::attached) {
      const bool stopping = stopping_;
      if (endpoint_ != nullptr) endpoint_->work(link_);
      if (stopping) close({});
    }
    pn_proactor_done(proactor_.get(), batch);
  }
}

void Connection::handle(pn_event_t* event) {
  switch (pn_event_type(event)) {
    case PN_PROACTOR_INTERRUPT:
      return on_wake();
    case PN_PROACTOR_TIMEOUT:
      return on_timeout();
    case PN_SESSION_REMOTE_OPEN:
      if (endpoint_ == nullptr) on_attached();
      return;
    case PN_LINK_REMOTE_OPEN:
      if (has_queue(link_)) on_attached();
      return;
    case PN_DELIVERY:
      try {
        if (state_ == State::attached) endpoint_->on_delivery(pn_event_delivery(event));
      } catch (const Unavailable& error) {
        close(error.what());
      }
      return;
    case PN_LINK_FLOW:
      return endpoint_->on_flow();
    case PN_LINK_REMOTE_CLOSE:
    case PN_LINK_REMOTE_DETACH:
    case PN_SESSION_REMOTE_CLOSE:
    case PN_CONNECTION_REMOTE_CLOSE:
      close(closing_reason(event));
      return pn_connection_close(connection_);
    case PN_TRANSPORT_CLOSED:
      return on_closed(pn_event_transport(event));
    default:
      return;
  }
}

void Connection::connect() {
  const Url& url = urls_[attempts_ % urls_.size()];
  const BasicAuth login = url.credentials.value_or(BasicAuth{config_.user, config_.password});
  state_ = State::connecting;
  std::string password;
  Transport transport{nullptr, pn_transport_free};
  try {
    password = login.password.reveal();
    transport = transport_for(config_, url, !login.user.empty());
  } catch (const std::exception& error) {
    reason_ = error.what();
    if (has_started_) return on_closed(nullptr);
    state_ = State::ended;
    return started_.set_exception(std::current_exception());
  }

  const std::string name = "freshet-" + RecordKey::random().hex();
  connection_ = pn_connection();
  pn_connection_set_container(connection_, name.c_str());
  pn_connection_set_hostname(
      connection_, (config_.virtual_host.empty() ? url.origin.host : config_.virtual_host).c_str());
  if (!login.user.empty()) {
    pn_connection_set_user(connection_, login.user.c_str());
    pn_connection_set_password(connection_, password.c_str());
  }
  pn_connection_open(connection_);
  session_ = pn_session(connection_);
  pn_session_open(session_);
  if (endpoint_ != nullptr) {
    link_ = endpoint_->make_link(session_, name.c_str());
    pn_link_set_snd_settle_mode(link_, PN_SND_UNSETTLED);
    pn_link_open(link_);
  }
  set_timeout(config_.connect_timeout);
  pn_proactor_connect2(proactor_.get(), connection_, transport.release(),
                       std::format("{}:{}", url.origin.host, url.origin.port).c_str());
}

void Connection::on_wake() {
  woken_ = false;
  if (state_ == State::attached) {
    pn_connection_wake(connection_);
  } else if (stopping_ && state_ == State::connecting) {
    pn_proactor_disconnect(proactor_.get(), nullptr);
  } else if (stopping_ && state_ == State::pausing) {
    state_ = State::ended;
  }
}

void Connection::on_timeout() {
  if (state_ == State::attached || state_ == State::ended) return;
  if (Clock::now() < deadline_) return set_timeout(deadline_ - Clock::now());  // an earlier one's
  if (state_ == State::pausing) return connect();
  if (reason_.empty()) reason_ = std::format("no answer within {}", config_.connect_timeout);
  pn_proactor_disconnect(proactor_.get(), nullptr);
}

void Connection::on_attached() {
  if (state_ != State::connecting) return;
  state_ = State::attached;
  attached_at_ = Clock::now();
  if (!std::exchange(has_started_, true)) return started_.set_value();
  if (endpoint_ != nullptr) endpoint_->on_trouble({});
}

/// The link goes first: RabbitMQ may drop what it has yet to handle when a connection closes, and
/// does not always answer the end of a session.
void Connection::close(std::string reason) {
  if (state_ != State::connecting && state_ != State::attached) return;
  state_ = State::closing;
  reason_ = std::move(reason);
  link_ == nullptr ? pn_connection_close(connection_) : pn_link_detach(link_);
  set_timeout(closing_limit);
}

void Connection::on_closed(pn_transport_t* transport) {
  if (reason_.empty()) reason_ = describe(pn_transport_condition(transport));
  const std::string reason = std::format("{}: {}", display(urls_[attempts_++ % urls_.size()]),
                                         reason_.empty() ? "the connection was closed" : reason_);
  reason_.clear();
  connection_ = nullptr;
  if (endpoint_ != nullptr) endpoint_->on_lost();
  state_ = stopping_ ? State::ended : State::pausing;
  if (stopping_) return;
  if (!has_started_) {
    if (attempts_ < urls_.size()) return set_timeout({});
    state_ = State::ended;
    return started_.set_exception(std::make_exception_ptr(Unreachable{"cannot use " + reason}));
  }
  if (endpoint_ != nullptr) endpoint_->on_trouble(reason);
  if (std::exchange(attached_at_, Clock::time_point::max()) < Clock::now() - steady_after) {
    backoff_.reset();
  }
  set_timeout(backoff_.next());
}

void Connection::set_timeout(Clock::duration time) {
  deadline_ = Clock::now() + time;
  pn_proactor_set_timeout(
      proactor_.get(),
      static_cast<pn_millis_t>(std::chrono::ceil<std::chrono::milliseconds>(time).count()));
}

}  // namespace freshet::amqp
