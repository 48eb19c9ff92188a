// The whole `freshet` command, with a transform that gets values from an HTTP service:
//
//     POST URL  [1, 2]   ->   200  [{"stock": 4}, null]

#include <chrono>
#include <format>
#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <freshet/cli/command.hpp>
#include <freshet/cli/connectors/sql_steps/lookup_step.hpp>
#include <freshet/operators/http/client.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace {

using namespace freshet;
using namespace std::chrono_literals;

/// Freshet does the batching, caching, ordering and retrying around `fetch`.
class ServiceLookup final : public sql::Lookup {
 public:
  explicit ServiceLookup(Url url) : url_{std::move(url)} {}

  void open(const sql::LookupContext& context) override { stop_ = context.stop; }

  void fetch(std::span<const JsonView> keys, sql::Answers& answers) override {
    JsonArray question;
    for (const JsonView key : keys) question.add(key);
    const HttpResponse reply = post(question.text());
    const std::string verdict = std::format("{} answered {}", url_.display(), reply.status);
    if (reply.status == 422) throw BadRecord{verdict};
    if (reply.status == 429 || reply.status >= 500) throw Unavailable{verdict};
    if (!reply.ok()) throw ConfigError{verdict};

    const auto json = Json::try_parse(reply.body);
    const bool is_array = json && json->view().type() == JsonView::Type::array;
    const auto values = is_array ? json->view().elements() : std::vector<JsonView>{};
    if (values.size() != keys.size()) throw FatalError{verdict + " without a value for each key"};
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (!values[at].is_null()) answers.set(at, values[at]);
    }
  }

 private:
  HttpResponse post(const std::string& body) {
    std::promise<HttpResult> promise;
    std::future<HttpResult> future = promise.get_future();
    client_.send({.method = HttpMethod::post,
                  .origin = url_.origin,
                  .target = (url_.path.empty() ? "/" : url_.path) +
                            (url_.query.empty() ? "" : '?' + url_.query),
                  .body = std::make_shared<std::string>(body)},
                 [promise = std::move(promise)](HttpResult result) mutable {
                   promise.set_value(std::move(result));
                 });
    while (future.wait_for(100ms) != std::future_status::ready) {
      if (stop_.stop_requested()) throw sql::Cancelled{};
    }
    HttpResult result = future.get();
    if (!result) throw Unavailable{result.error().message};
    return *std::move(result);
  }

  Url url_;
  http::Client client_;
  std::stop_token stop_;
};

/// Gives pipeline files `type: service`, with `url` beside `key`, `into`, `cache_age` and the rest.
class ServiceStep final : public cli::LookupStep {
 public:
  void declare(cli::Options& options) override {
    LookupStep::declare(options);
    options
        .parsed(
            "url", "URL", [this](const std::string& text) { url_ = Url::parse(text); },
            "The service to ask")
        .required();
  }

  [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
      const cli::TransformContext& context) const override {
    return std::make_unique<sql::LookupBolt>(
        [url = url_] { return std::make_unique<ServiceLookup>(url); }, fields(context),
        options(context));
  }

 private:
  Url url_;
};

}  // namespace

int main(int argc, char** argv) {
  cli::Registry registry = cli::Registry::standard();
  registry.add<ServiceStep>("service");
  return run_command(argc, argv, registry);
}
