#include <freshet/runtime/cluster/addresses.hpp>

#include <algorithm>
#include <format>
#include <optional>
#include <ranges>

#include <freshet/runtime/host_port.hpp>

namespace freshet {
namespace {

constexpr std::size_t most_workers = 256;

}  // namespace

runtime::Address::Address(std::string_view text) {
  const std::optional<HostPort> address = HostPort::parse(text);
  if (!address || address->port == 0) {
    throw ConfigError{std::format(
        R"("{}" in --workers is not HOST:PORT, such as ingest-1:7100 or [::1]:7100)", text)};
  }
  connect_to = std::format("tcp://{}:{}", address->host, address->port);
  const bool is_name = address->kind == HostPort::Kind::name;
  listen_on = is_name ? std::format("tcp://*:{}", address->port) : connect_to;
  loopback = address->loopback;
  may_be_ipv6 = address->kind != HostPort::Kind::ipv4;
}

void runtime::check_addresses(const ClusterOptions& cluster) {
  if (cluster.workers.size() > most_workers) {
    throw ConfigError{std::format("--workers lists more than the limit of {}", most_workers)};
  }
  std::vector<std::string> seen;
  for (const std::string& text : cluster.workers) {
    seen.push_back(Address{text}.connect_to);
    if (std::ranges::count(seen, seen.back()) > 1) {
      throw ConfigError{std::format("--workers lists {} twice: give each its own port", text)};
    }
  }
  if (cluster.worker >= std::max<std::size_t>(cluster.workers.size(), 1)) {
    throw ConfigError{std::format("--worker counts from 0, and {} is past the {} in --workers",
                                  cluster.worker, cluster.workers.size())};
  }
}

void set_workers(ClusterOptions& cluster, std::string_view workers, std::string_view worker) {
  if (!workers.empty()) cluster.workers.clear();
  for (const auto part : workers | std::views::split(',')) {
    std::string address{std::string_view{part}};
    std::erase(address, ' ');
    if (!address.empty()) cluster.workers.push_back(std::move(address));
  }
  if (worker.empty() && !workers.empty() && cluster.workers.size() > 1) {
    throw ConfigError{"--workers needs --worker N, which says which of them this is, from 0"};
  }
  if (worker.empty()) return;
  const std::optional<std::size_t> index = runtime::parse_number<std::size_t>(worker);
  if (!index) throw ConfigError{std::format(R"(--worker takes a number, not "{}")", worker)};
  cluster.worker = *index;
}

}  // namespace freshet
