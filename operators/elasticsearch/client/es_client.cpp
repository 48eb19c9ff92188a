#include <freshet/operators/elasticsearch/client/es_client.hpp>

#include <algorithm>
#include <format>
#include <mutex>
#include <ranges>

#include <freshet/operators/elasticsearch/client/guarded_client.hpp>
#include <freshet/operators/elasticsearch/client/node_pool.hpp>
#include <freshet/operators/elasticsearch/client/pending_result.hpp>
#include <freshet/operators/elasticsearch/client/sniff.hpp>
#include <freshet/operators/elasticsearch/client/startup_check.hpp>
#include <freshet/operators/http/client.hpp>
#include <freshet/topology/backoff.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Clock = NodePool::Clock;
using Kind = HttpError::Kind;
using NodePtr = NodePool::NodePtr;

constexpr milliseconds probe_timeout = 15s;
constexpr milliseconds first_pause = 100ms;
constexpr milliseconds longest_pause = 10s;
constexpr milliseconds longest_retry_after = 1min;

EsConfig checked(EsConfig config) {
  const EsOptions& options = config.options;
  if (std::min({options.request_timeout, options.sniff_interval, options.http.connect_timeout}) <=
      0ms) {
    throw ConfigError{"request_timeout, connect_timeout and sniff_interval must be above zero"};
  }
  // Whoever sets these expects TLS, and would otherwise send a password in the clear.
  const TlsOptions& tls = options.http.tls;
  const bool expects_tls =
      !tls.ca_file.empty() || !tls.certificate_file.empty() || !tls.key_file.empty();
  for (const Url& node : config.nodes()) {
    if (expects_tls && !node.origin.tls) {
      throw ConfigError{
          std::format("TLS options are set, but {} is plain HTTP: write https://", node.display())};
    }
  }
  return config;
}

std::string encode_prefix(std::string_view prefix) {
  std::string encoded;
  for (const auto segment : std::views::split(prefix, '/')) {
    if (!segment.empty()) encoded += '/' + percent_encode(std::string_view{segment});
  }
  return encoded;
}

bool is_nodes_fault(const EsResult& result) {
  if (result) return is_node_away(result->status);
  const Kind kind = result.error().kind;
  return kind != Kind::invalid_request && kind != Kind::reply_too_large;
}

std::string cause(const Url& node, const EsResult& result) {
  return result ? std::format("{}: {}", node.display(), describe(*result)) : result.error().message;
}

class Router : public EsTransport {
 public:
  explicit Router(EsConfig config, std::function<bool()> may_write = {})
      : config_{checked(std::move(config))},
        may_write_{std::move(may_write)},
        prefix_{encode_prefix(config_.options.path_prefix)},
        pool_{config_.nodes()},
        http_{config_.options.http} {}

  ServerInfo connect(std::stop_token stop) final {
    Backoff backoff{first_pause, longest_pause};
    while (true) {
      auto verdict = judge_startup(config_, probe_seeds(stop));
      if (verdict) {
        if (config_.options.sniff) sniff_and_wait(stop);
        return std::move(*verdict);
      }
      const auto shortest = std::chrono::floor<milliseconds>(backoff.next());
      const auto wait =
          std::clamp<milliseconds>(verdict.error().retry_after, shortest, longest_retry_after);
      log::warn("{}; trying again in {}", verdict.error().reason, wait);
      sleep_for(wait, stop);
    }
  }

  void send(EsRequest request, EsCallback done) final {
    if (config_.options.sniff && claim_sniff()) sniff([](const EsResult& /*logged*/) {});
    route(std::move(request),
          [done = std::move(done)](const Url& /*node*/, EsResult result) mutable {
            done(std::move(result));
          });
  }

 private:
  using Routed = std::move_only_function<void(const Url& node, EsResult)>;

  NodePtr pick(std::span<const NodePtr> tried) {
    const std::scoped_lock lock{mutex_};
    return pool_.pick(Clock::now(), tried);
  }

  void route(EsRequest request, Routed done) {
    route(std::move(request), std::move(done), {pick({})});
  }

  /// Sends to the last of `tried`, and on to other nodes while the request has reached none.
  void route(EsRequest request, Routed done, std::vector<NodePtr> tried) {
    const NodePtr node = tried.back();
    http::Request outgoing = address(request, node->url());
    send_to(node, std::move(outgoing),
            [this, request = std::move(request), done = std::move(done),
             tried = std::move(tried)](EsResult result) mutable {
              if (!result && !result.error().may_have_landed && is_nodes_fault(result)) {
                if (NodePtr next = pick(tried)) {
                  tried.push_back(std::move(next));
                  route(std::move(request), std::move(done), std::move(tried));
                  return;
                }
                if (tried.size() > 1) {
                  result.error().message += std::format(" (all {} nodes failed)", tried.size());
                }
              }
              request.body.reset();
              done(tried.back()->url(), std::move(result));
            });
  }

  [[nodiscard]] http::Request address(const EsRequest& request, const Url& node) const {
    return {.method = request.method,
            .origin = node.origin,
            .target = node.path + prefix_ + request.path,
            .body = request.body,
            .content_type = request.content_type,
            .auth = node.credentials ? HttpAuth{*node.credentials} : config_.options.auth,
            .timeout = request.timeout.value_or(config_.options.request_timeout),
            .may_send = may_write_ && elasticsearch::is_bulk(request) ? may_write_ : nullptr};
  }

  void send_to(const NodePtr& node, http::Request request, EsCallback done) {
    http_.send(std::move(request), [this, node, done = std::move(done)](EsResult result) mutable {
      record(*node, result);
      done(std::move(result));
    });
  }

  void record(NodePool::Node& node, const EsResult& result) {
    const bool failed = is_nodes_fault(result);
    if (!failed && !result) return;
    std::unique_lock lock{mutex_};
    const bool news = failed ? node.mark_failed(Clock::now()) : node.mark_working();
    lock.unlock();
    // A lone node's failure reaches the caller, who reports it.
    if (!news || (config_.nodes().size() == 1 && !config_.options.sniff)) return;
    if (failed) {
      log::warn("resting a node: {}", cause(node.url(), result));
    } else {
      log::info("{} answers again", node.url().display());
    }
  }

  [[nodiscard]] EsRequest probe(std::string_view path) const {
    return {.path = std::string{path},
            .timeout = std::min(probe_timeout, config_.options.request_timeout)};
  }

  std::vector<EsResult> probe_seeds(const std::stop_token& stop) {
    std::vector<PendingResult> probes(pool_.seeds().size());
    for (auto [node, pending] : std::views::zip(pool_.seeds(), probes)) {
      if (!stop.stop_requested())
        send_to(node, address(probe("/"), node->url()), pending.callback());
    }
    std::vector<EsResult> answers;
    answers.reserve(probes.size());
    for (PendingResult& pending : probes) answers.push_back(pending.wait(stop));
    if (stop.stop_requested()) {
      throw FatalError{std::format("stopped while connecting to {}", config_.display())};
    }
    return answers;
  }

  /// True for one caller in each interval.
  bool claim_sniff() {
    const std::scoped_lock lock{mutex_};
    const auto now = Clock::now();
    if (sniffed_at_ &&
        std::chrono::floor<milliseconds>(now - *sniffed_at_) < config_.options.sniff_interval) {
      return false;
    }
    sniffed_at_ = now;
    return true;
  }

  void sniff_and_wait(const std::stop_token& stop) {
    if (!claim_sniff()) return;
    PendingResult pending;
    sniff(pending.callback());
    std::ignore = pending.wait(stop);
  }

  void sniff(EsCallback done) {
    route(probe(sniff_path),
          [this, done = std::move(done)](const Url& asked, EsResult result) mutable {
            const auto nodes =
                result && result->ok() ? sniffed_nodes(result->body, asked) : std::vector<Url>{};
            if (!nodes.empty()) {
              const std::scoped_lock lock{mutex_};
              pool_.set_sniffed(nodes);
            } else if (!sniff_failed_) {
              log::warn("sniffing found no nodes, so the known ones stay in use: {}",
                        cause(asked, result));
            }
            sniff_failed_ = nodes.empty();
            done(std::move(result));
          });
  }

  EsConfig config_;
  std::function<bool()> may_write_;
  std::string prefix_;
  std::mutex mutex_;  // Guards the pool's nodes and `sniffed_at_`.
  NodePool pool_;
  std::optional<Clock::time_point> sniffed_at_;
  bool sniff_failed_ = false;  // Of the I/O thread.
  http::Client http_;          // Last, so that its callbacks end before anything they use does.
};

}  // namespace

class EsClient::Impl final : public Router {
 public:
  using Router::Router;
};

std::unique_ptr<EsTransport> elasticsearch::guarded_client(EsConfig config,
                                                           std::function<bool()> may_write) {
  return std::make_unique<Router>(std::move(config), std::move(may_write));
}

EsClient::EsClient(EsConfig config) : impl_{std::make_unique<Impl>(std::move(config))} {}

EsClient::~EsClient() = default;

ServerInfo EsClient::connect(std::stop_token stop) { return impl_->connect(std::move(stop)); }

void EsClient::send(EsRequest request, EsCallback done) {
  impl_->send(std::move(request), std::move(done));
}

}  // namespace freshet
