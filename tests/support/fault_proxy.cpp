#include <freshet/tests/support/fault_proxy.hpp>

#include <condition_variable>
#include <mutex>
#include <set>

#include <freshet/tests/support/http_server.hpp>
#include <freshet/tests/support/partial_bulk.hpp>

namespace freshet::testing {
namespace {

HttpResponse proxy_failure(const std::exception& error) {
  return {.status = 502, .headers = {{"Content-Type", "text/plain"}}, .body = error.what()};
}

}  // namespace

class FaultProxy::Impl {
 public:
  Impl(std::string upstream, FaultScript script)
      : upstream_(std::move(upstream)), script_(std::move(script)) {}

 private:
  friend FaultProxy;

  struct Exchange {
    const HttpRequest& request;
    HttpConnection& client;
    const std::stop_token& stop;
    std::size_t releases_before;

    void reply(const HttpResponse& response) const { client.reply(request, response); }
  };

  void handle(const HttpRequest& request, HttpConnection& client, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const Exchange exchange{
        .request = request, .client = client, .stop = stop, .releases_before = releases_};
    requests_.push_back(request);
    try {
      const Fault fault = script_ ? script_(request) : fault::Pass{};
      if (!std::holds_alternative<fault::Pass>(fault)) ++faults_;
      // Under the same lock, so that `release` covers every request that a test has seen.
      if (const auto* late = std::get_if<fault::Late>(&fault)) send_later(exchange, *late);
      lock.unlock();
      std::visit([&](const auto& chosen) { apply(exchange, chosen); }, fault);
    } catch (const std::exception& error) {
      exchange.reply(proxy_failure(error));
    }
  }

  void apply(const Exchange& exchange, fault::Pass) { exchange.reply(forward(exchange.request)); }

  static void apply(const Exchange& exchange, const fault::Answer& answer) {
    exchange.reply(answer);
  }

  static void apply(const Exchange& exchange, fault::Close) { exchange.client.shut_down(); }

  void apply(const Exchange& exchange, fault::DropReply) {
    forward(exchange.request);
    exchange.client.shut_down();
  }

  void apply(const Exchange& exchange, const fault::Delay& delay) {
    if (!pause(delay.before, exchange.stop)) return;
    const auto response = forward(exchange.request);
    if (pause(delay.after, exchange.stop)) exchange.reply(response);
  }

  void apply(const Exchange& exchange, fault::Hold) {
    if (await_release(exchange.releases_before, std::nullopt, exchange.stop)) {
      apply(exchange, fault::Pass{});
    }
  }

  static void apply(const Exchange& exchange, fault::Swallow) { exchange.client.wait_for_close(); }

  static void apply(const Exchange& exchange, const fault::Late& late) {
    if (late.silent) exchange.client.wait_for_close();
    exchange.client.shut_down();
  }

  void apply(const Exchange& exchange, const fault::RefuseItems& refusal) {
    std::unique_lock lock(mutex_);  // `chosen` is part of the script.
    const PartialBulk bulk(exchange.request, refusal);
    lock.unlock();
    const auto& rest = bulk.remainder();
    exchange.reply(bulk.merge(rest.body.empty() ? all_items_done(rest) : forward(rest)));
  }

  void send_later(const Exchange& exchange, const fault::Late& late) {
    const auto number = late_senders_.size();
    late_in_flight_.insert(number);
    late_senders_.emplace_back([this, late, number, request = exchange.request,
                                since = exchange.releases_before](const std::stop_token& stop) {
      if (await_release(since, late.after, stop)) forward(request);
      const std::scoped_lock lock(mutex_);
      late_in_flight_.erase(number);
      changed_.notify_all();
    });
  }

  HttpResponse forward(const HttpRequest& request) {
    try {
      if (!upstream_.empty()) return http_call(upstream_, request);
      if (request.is_bulk()) return all_items_done(request);
      return fault::server_error(404, "resource_not_found_exception", request.target);
    } catch (const std::exception& error) {
      return proxy_failure(error);
    }
  }

  // Both waits return false if they were stopped.
  bool pause(std::chrono::milliseconds length, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, length, [] { return false; });
    return !stop.stop_requested();
  }

  bool await_release(std::size_t since, std::optional<std::chrono::milliseconds> limit,
                     const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto released = [&] { return releases_ > since; };
    if (limit) {
      changed_.wait_for(lock, stop, *limit, released);
    } else {
      changed_.wait(lock, stop, released);
    }
    return !stop.stop_requested();
  }

  std::string upstream_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  FaultScript script_;
  std::vector<HttpRequest> requests_;
  std::size_t faults_ = 0;
  std::size_t releases_ = 0;
  std::set<std::size_t> late_in_flight_;  // Positions in `late_senders_`.
  std::vector<std::jthread> late_senders_;
  HttpServer server_{std::bind_front(&Impl::handle, this)};
};

FaultProxy::FaultProxy(std::string upstream_url, FaultScript script)
    : impl_(std::make_unique<Impl>(std::move(upstream_url), std::move(script))) {}

FaultProxy::FaultProxy(FaultScript script) : FaultProxy({}, std::move(script)) {}

FaultProxy::~FaultProxy() = default;

std::string FaultProxy::url() const { return impl_->server_.port().url(); }

std::string FaultProxy::address() const { return impl_->server_.port().address(); }

std::uint16_t FaultProxy::port() const { return impl_->server_.port().number(); }

void FaultProxy::set_script(FaultScript script) {
  const std::scoped_lock lock(impl_->mutex_);
  impl_->script_ = std::move(script);
}

void FaultProxy::stop() { impl_->server_.stop(); }

void FaultProxy::start() { impl_->server_.start(); }

void FaultProxy::release() {
  std::unique_lock lock(impl_->mutex_);
  const auto late_so_far = impl_->late_senders_.size();
  ++impl_->releases_;
  impl_->changed_.notify_all();
  impl_->changed_.wait(lock, [&] {
    return impl_->late_in_flight_.empty() || *impl_->late_in_flight_.begin() >= late_so_far;
  });
}

std::vector<HttpRequest> FaultProxy::requests() const {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->requests_;
}

std::vector<HttpRequest> FaultProxy::bulk_requests() const {
  auto bulks = requests();
  std::erase_if(bulks, std::not_fn(&HttpRequest::is_bulk));
  return bulks;
}

std::size_t FaultProxy::request_count() const {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->requests_.size();
}

std::size_t FaultProxy::fault_count() const {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->faults_;
}

std::size_t FaultProxy::connection_count() const { return impl_->server_.connections_accepted(); }

}  // namespace freshet::testing
