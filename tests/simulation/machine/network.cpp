#include <freshet/tests/simulation/machine/network.hpp>

#include <algorithm>
#include <format>
#include <vector>

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t first_port = 7100;

Network* instance = nullptr;

std::size_t host_of(const std::string& endpoint) {
  return std::stoul(endpoint.substr(endpoint.rfind(':') + 1)) - first_port;
}

}  // namespace

Network::Network(Scheduler& scheduler)
    : scheduler_{scheduler},
      random_{scheduler.random()},
      latency_{random_.pick({100us, 2'000us, 20'000us})} {
  instance = this;
}

Network::~Network() { instance = nullptr; }

Network& Network::current() { return *instance; }

std::string Network::address_of(std::size_t host) {
  return std::format("127.0.0.1:{}", first_port + host);
}

Network::Socket& Network::open(int type) {
  return sockets_.emplace_back(scheduler_.process(), type);
}

void Network::close(Socket& socket) {
  if (std::exchange(socket.closed, true)) return;
  socket.received.clear();
  const bool flushes = socket.lingers && !socket.process->killed_at;
  for (Connection& connection : connections_) {
    const bool dialed = connection.to_dealer.socket == &socket;
    if (!dialed && connection.to_router.socket != &socket) continue;
    Connection::Way& away = dialed ? connection.to_router : connection.to_dealer;
    if (away.cut) continue;
    away.cut = !flushes && random_.one_in(2);
    end(connection, away);
  }
}

void Network::close_all_of(const Process& process) {
  for (Socket& socket : sockets_) {
    if (socket.process == &process) close(socket);
  }
}

void Network::bind(Socket& socket, const std::string& endpoint) {
  if (socket.type == ZMQ_ROUTER) {
    routers_[host_of(endpoint)] = &socket;
  } else {
    pipes_[{socket.process, endpoint}] = &socket;
  }
}

bool Network::has_left(const Process& process) const {
  const auto router = routers_.find(process.host);
  return router != routers_.end() && router->second->process == &process && router->second->closed;
}

void Network::connect(Socket& socket, const std::string& endpoint) {
  if (socket.type == ZMQ_PUSH) socket.pipe = pipes_.at({socket.process, endpoint});
  if (socket.type != ZMQ_DEALER) return;
  const std::size_t host = host_of(endpoint);
  Connection& connection = connections_.emplace_back(Connection{
      .route = connections_.size(), .hosts = {socket.process->host, host}, .to_dealer = {&socket}});
  socket.connection = &connection;
  transmit(connection, connection.to_router, [this, &connection, host] {
    const auto router = routers_.find(host);
    if (router == routers_.end() || router->second->closed) {
      end(connection, connection.to_dealer);
    } else {
      connection.to_router.socket = router->second;
    }
  });
}

bool Network::send(Socket& socket, zmq::message_t content, bool more) {
  if (socket.pipe != nullptr) {
    deliver(*socket.pipe, {std::move(content), more});
    return true;
  }
  const bool routes = socket.type == ZMQ_ROUTER;
  if (routes && more) socket.connection = &connections_.at(std::stoul(content.to_string()));
  Connection& connection = *socket.connection;
  if ((routes ? connection.to_router : connection.to_dealer).ended) return false;
  if (more) return true;

  Connection::Way& way = routes ? connection.to_dealer : connection.to_router;
  transmit(connection, way, [this, &connection, &way, message = std::move(content)] mutable {
    if (way.cut || way.socket == nullptr) return;
    if (&way == &connection.to_router) {
      deliver(*way.socket, {zmq::message_t{std::to_string(connection.route)}, true});
    }
    deliver(*way.socket, {std::move(message)});
  });
  return true;
}

void Network::transmit(Connection& connection, Connection::Way& way, Callback arrive) {
  Clock::time_point leaves = scheduler_.now();
  for (const std::size_t host : connection.hosts) leaves = std::max(leaves, isolated_until_[host]);
  way.last_arrival = std::max(way.last_arrival, leaves + random_.up_to(latency_));
  scheduler_.at(way.last_arrival, std::move(arrive));
}

void Network::end(Connection& connection, Connection::Way& way) {
  transmit(connection, way, [&way] { way.ended = way.cut = true; });
}

void Network::deliver(Socket& socket, Part part) {
  if (socket.closed) return;
  socket.received.push_back(std::move(part));
  if (socket.reader != nullptr) scheduler_.wake(socket.reader);
}

bool Network::cut_a_connection() {
  std::vector<Connection*> open;
  for (Connection& connection : connections_) {
    const auto is_open = [](const Socket* end) { return end != nullptr && !end->closed; };
    if (is_open(connection.to_dealer.socket) && is_open(connection.to_router.socket)) {
      open.push_back(&connection);
    }
  }
  if (open.empty()) return false;
  Connection& connection = *open[random_.below(open.size())];
  const bool told = random_.one_in(2);
  const auto* const spared = random_.pick<const Connection::Way*>(
      {nullptr, nullptr, &connection.to_dealer, &connection.to_router});
  for (Connection::Way* const way : {&connection.to_dealer, &connection.to_router}) {
    way->cut = way->cut || way != spared;
    if (told) end(connection, *way);
  }
  return true;
}

}  // namespace freshet::simulation
