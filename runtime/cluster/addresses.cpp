#include <freshet/runtime/cluster/addresses.hpp>

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>
#include <ranges>

#include <arpa/inet.h>

namespace freshet {
namespace {

constexpr std::size_t most_workers = 256;

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  return error == std::errc{} && stop == end ? std::optional{number} : std::nullopt;
}

bool is_host_name(std::string_view host) {
  return !host.empty() &&
         host.find_first_not_of(
             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_") ==
             std::string_view::npos;
}

}  // namespace

runtime::Address::Address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string host{text.substr(0, colon)};
  if (host == "localhost") host = "127.0.0.1";
  const std::uint16_t port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  in_addr v4{};
  in6_addr v6{};
  const bool is_v4 = inet_pton(AF_INET, host.c_str(), &v4) == 1;
  const bool is_v6 = host.starts_with('[') && host.ends_with(']') &&
                     inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &v6) == 1;
  if (colon == std::string_view::npos || port == 0 || !(is_v6 || is_host_name(host))) {
    throw ConfigError{std::format(
        R"("{}" in --workers is not HOST:PORT, such as ingest-1:7100 or [::1]:7100)", text)};
  }
  connect_to = std::format("tcp://{}:{}", host, port);
  listen_on = is_v4 || is_v6 ? connect_to : std::format("tcp://*:{}", port);
  loopback = (is_v4 && host.starts_with("127.")) || (is_v6 && IN6_IS_ADDR_LOOPBACK(&v6));
  may_be_ipv6 = !is_v4;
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
  const std::optional<std::size_t> index = parse_number<std::size_t>(worker);
  if (!index) throw ConfigError{std::format(R"(--worker takes a number, not "{}")", worker)};
  cluster.worker = *index;
}

}  // namespace freshet
