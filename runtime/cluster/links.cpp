#include <freshet/runtime/cluster/links.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <format>
#include <utility>

#include <openssl/crypto.h>

namespace freshet::runtime {
namespace {

using namespace std::chrono_literals;

constexpr auto dial_pause = 100ms;
/// A peer that is refused would be refused again, and each refusal is logged.
constexpr auto refusal_pause = 5s;
/// Keeps one busy link from starving the others, and the heartbeats.
constexpr int messages_per_turn = 64;

/// All parts of the next message, or none.
std::vector<zmq::message_t> receive_parts(zmq::socket_t& socket) {
  std::vector<zmq::message_t> parts;
  for (bool more = true; more;) {
    zmq::message_t part;
    if (!receive_part(socket, part, ZMQ_DONTWAIT)) break;
    more = part.more();
    parts.push_back(std::move(part));
  }
  return parts;
}

zmq::message_t goodbye() {
  wire::Envelope envelope;
  envelope.set_goodbye(true);
  return to_message(envelope);
}

zmq::message_t greeting(wire::Hello hello) {
  wire::Envelope envelope;
  *envelope.mutable_hello() = std::move(hello);
  return to_message(envelope);
}

}  // namespace

Links::Links(zmq::context_t& context, const ClusterOptions& cluster, Listener& listener)
    : context_{context},
      cluster_{cluster},
      listener_{listener},
      keys_{link_keys(cluster)},
      links_(cluster.workers.size()) {
  const Address own{cluster.workers[cluster.worker]};
  router_ = make_socket(zmq::socket_type::router, own);
  router_.set(zmq::sockopt::router_mandatory, true);
  if (keys_) {
    gate_.emplace(context, zmq::socket_type::rep);
    gate_->set(zmq::sockopt::linger, 0);
    gate_->bind("inproc://zeromq.zap.01");
    router_.set(zmq::sockopt::zap_domain, "freshet");
    router_.set(zmq::sockopt::curve_server, true);
    router_.set(zmq::sockopt::curve_secretkey, keys_->listener.secret_key);
  }
  if (zmq_bind(router_.handle(), own.listen_on.c_str()) != 0) {
    throw FatalError{std::format(
        "worker {} cannot listen on {}: {}; check --worker, and that no other process has the port",
        cluster.worker, cluster.workers[cluster.worker], zmq_strerror(zmq_errno()))};
  }
}

zmq::socket_t Links::make_socket(zmq::socket_type type, const Address& address) {
  zmq::socket_t socket{context_, type};
  socket.set(zmq::sockopt::linger, 0);
  // Credit bounds what is queued, so nothing is ever refused or dropped for a full queue.
  socket.set(zmq::sockopt::sndhwm, 0);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(largest_message));
  socket.set(zmq::sockopt::ipv6, address.may_be_ipv6);
  socket.set(zmq::sockopt::reconnect_ivl, -1);
  // The router cannot close a connection, so the kernel is told to end those whose peer is gone.
  const auto patience_ms = static_cast<int>(cluster_.silence_limit.count() * 3);
  socket.set(zmq::sockopt::handshake_ivl, patience_ms);
  socket.set(zmq::sockopt::tcp_maxrt, patience_ms);
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, 30);
  return socket;
}

void Links::wait(zmq::socket_ref other, std::chrono::milliseconds patience) {
  std::vector<zmq_pollitem_t> items;
  const auto watch = [&](void* socket) { items.push_back({socket, 0, ZMQ_POLLIN, 0}); };
  watch(other.handle());
  watch(router_.handle());
  if (gate_) watch(gate_->handle());
  for (Link& link : links_) {
    if (link.dialer) watch(link.dialer->socket().handle());
  }
  if (zmq_poll(items.data(), static_cast<int>(items.size()), patience.count()) < 0 &&
      zmq_errno() != EINTR) {
    throw zmq::error_t{};
  }
}

void Links::serve() {
  admit_callers();
  read_router();
  for (std::size_t peer = 0; peer < cluster_.worker; ++peer) read_dialer(peer);

  const Clock::time_point now = Clock::now();
  for (std::size_t peer = 0; peer < links_.size(); ++peer) {
    Link& link = links_[peer];
    if ((link.up || link.dialer) && now - link.heard > cluster_.silence_limit) {
      drop(peer, std::format("nothing came from it for {:g} s",
                             std::chrono::duration<double>{cluster_.silence_limit}.count()));
    }
    if (peer < cluster_.worker && !link.dialer && now >= link.dial_at) dial(peer);
  }
}

/// CURVE admits whoever knows the listener's public key. This is the check of the caller's own.
void Links::admit_callers() {
  constexpr std::size_t request_id = 1;
  constexpr std::size_t caller_key = 6;
  while (gate_) {
    const std::vector<zmq::message_t> request = receive_parts(*gate_);
    if (request.empty()) return;
    const std::string& expected = keys_->dialer.public_key;
    const bool known =
        request.size() > caller_key && request[caller_key].size() == expected.size() &&
        CRYPTO_memcmp(request[caller_key].data(), expected.data(), expected.size()) == 0;
    const std::array<std::string_view, 6> reply{"1.0", request[request_id].to_string_view(),
                                                known ? "200" : "400"};
    for (const std::string_view& text : reply) {
      zmq::message_t part{text.data(), text.size()};
      send_part(*gate_, part, &text == &reply.back() ? 0 : ZMQ_SNDMORE);
    }
  }
}

void Links::read_router() {
  for (int turn = 0; turn < messages_per_turn; ++turn) {
    const std::vector<zmq::message_t> parts = receive_parts(router_);
    if (parts.empty()) return;
    const std::string route = parts.front().to_string();
    const auto link = std::ranges::find(links_, route, &Link::route);
    if (link == links_.end()) {
      greet(route, parts.back().to_string_view());
    } else {
      take(static_cast<std::size_t>(link - links_.begin()), parts.back().to_string_view());
    }
  }
}

void Links::read_dialer(std::size_t peer) {
  Link& link = links_[peer];
  for (int turn = 0; turn < messages_per_turn && link.dialer; ++turn) {
    const std::vector<zmq::message_t> parts = receive_parts(link.dialer->socket());
    if (!parts.empty()) {
      take(peer, parts.back().to_string_view());
      continue;
    }
    // A peer's last status must be acted on before the end of its link makes it void.
    if (turn == 0 && link.dialer->is_over()) drop(peer, "the connection was closed");
    return;
  }
}

void Links::dial(std::size_t peer) {
  const Address address{cluster_.workers[peer]};
  Link& link = links_[peer];
  link.dialer = std::make_unique<Dialer>(context_, make_socket(zmq::socket_type::dealer, address));
  zmq::socket_t& socket = link.dialer->socket();
  if (keys_) {
    socket.set(zmq::sockopt::curve_serverkey, keys_->listener.public_key);
    socket.set(zmq::sockopt::curve_publickey, keys_->dialer.public_key);
    socket.set(zmq::sockopt::curve_secretkey, keys_->dialer.secret_key);
  }
  link.heard = Clock::now();
  zmq::message_t hello = greeting(listener_.hello_for(peer));
  if (zmq_connect(socket.handle(), address.connect_to.c_str()) != 0 ||
      !send_part(socket, hello, ZMQ_DONTWAIT)) {
    drop(peer, "it cannot be dialed");
  }
}

void Links::greet(const std::string& route, std::string_view message) {
  wire::Envelope envelope;
  if (!envelope.ParseFromArray(message.data(), static_cast<int>(message.size())) ||
      !envelope.has_hello()) {
    route_to(route, goodbye());  // the rest of a link that was dropped
    return;
  }
  const wire::Hello& hello = envelope.hello();
  const std::size_t peer = hello.worker();
  const bool accepted = listener_.accepts(hello) && peer > cluster_.worker && peer < links_.size();
  if (accepted) drop(peer, "it has dialed again");
  // A caller that is refused gets the hello too, so that it can name the difference itself.
  if (!route_to(route, greeting(listener_.hello_for(peer))) || !accepted) return;
  links_[peer] = {.route = route, .up = true, .heard = Clock::now()};
  listener_.link_up(peer, hello);
}

void Links::take(std::size_t peer, std::string_view message) {
  Link& link = links_[peer];
  link.heard = Clock::now();
  try {
    PieceReader::Whole whole = link.reader.read(message);
    auto* const envelope = std::get_if<wire::Envelope>(&whole);
    if (envelope != nullptr && envelope->has_goodbye()) {
      drop(peer, "it has dropped the link");
      return;
    }
    if (link.up == (envelope != nullptr && envelope->has_hello())) {
      throw BrokenLink{"a hello is missing or out of turn"};
    }
    if (auto* const frame = std::get_if<Frame>(&whole)) {
      listener_.received(peer, std::move(*frame));
    } else if (envelope != nullptr && envelope->has_status()) {
      listener_.received(peer, std::move(*envelope->mutable_status()));
    } else if (envelope != nullptr && envelope->has_sample()) {
      listener_.received_sample(peer, std::move(*envelope->mutable_sample()));
    } else if (envelope != nullptr) {
      link.up = listener_.accepts(envelope->hello()) && envelope->hello().worker() == peer;
      if (link.up) {
        listener_.link_up(peer, envelope->hello());
      } else {
        drop(peer, "it was refused");
        link.dial_at += refusal_pause;
      }
    }
  } catch (const BrokenLink& fault) {
    drop(peer, fault.what());
  }
}

bool Links::route_to(const std::string& route, zmq::message_t message) {
  zmq::message_t address{route};
  return send_part(router_, address, ZMQ_SNDMORE | ZMQ_DONTWAIT) &&
         send_part(router_, message, ZMQ_DONTWAIT);
}

void Links::send(std::size_t peer, zmq::message_t message) {
  Link& link = links_[peer];
  if (!link.up) return;
  if (link.dialer ? !send_part(link.dialer->socket(), message, ZMQ_DONTWAIT)
                  : !route_to(link.route, std::move(message))) {
    drop(peer, "the connection was closed");
  }
}

void Links::send(std::size_t peer, const wire::Envelope& envelope) {
  send(peer, to_message(envelope));
}

void Links::send(std::size_t peer, Frame frame) {
  for (zmq::message_t& piece : to_pieces(std::move(frame))) send(peer, std::move(piece));
}

void Links::drop(std::size_t peer, std::string_view why) {
  const Link dropped = std::exchange(links_[peer], {.dial_at = Clock::now() + dial_pause});
  if (!dropped.route.empty()) route_to(dropped.route, goodbye());
  if (dropped.up) listener_.link_down(peer, why);
}

void Links::close() {
  constexpr int linger_ms = 500;
  router_.set(zmq::sockopt::linger, linger_ms);
  router_.close();
  for (Link& link : links_) {
    if (link.dialer && link.up) link.dialer->socket().set(zmq::sockopt::linger, linger_ms);
    link = {};
  }
  gate_.reset();
}

}  // namespace freshet::runtime
