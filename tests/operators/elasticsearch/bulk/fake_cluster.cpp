#include <chrono>
#include <format>
#include <stdexcept>
#include <utility>

#include <freshet/topology/json/json_builder.hpp>

#include "fake_cluster.hpp"

namespace freshet::testing {

class FakeCluster::Transport final : public EsTransport {
 public:
  explicit Transport(FakeCluster& cluster) : cluster_{cluster} {}

  ServerInfo connect(std::stop_token /*stop*/) override { return cluster_.server; }

  void send(EsRequest request, EsCallback done) override {
    const HttpRequest http{.target = request.path, .body = request.body ? *request.body : ""};
    if (http.is_bulk()) {
      cluster_.pending.emplace_back(http.target, http.body, bulk_items(http), std::move(done));
    } else {
      cluster_.other_paths.push_back(http.target);
      done(freshet::HttpResponse{
          .status = 200, .body = R"({"things":{"settings":)" + cluster_.index_settings + "}}"});
    }
  }

 private:
  FakeCluster& cluster_;
};

std::unique_ptr<EsTransport> FakeCluster::transport() { return std::make_unique<Transport>(*this); }

std::size_t FakeCluster::write(Value id, int version, const char* action,
                               std::optional<std::uint64_t> sequence) {
  return bolt->feed({JsonObject{}.add("v", version), id, action}, sequence);
}

std::vector<std::string> FakeCluster::sent(std::size_t request) const {
  std::vector<std::string> lines;
  if (request >= pending.size()) return lines;
  for (const SentItem& sent : pending[request].items) {
    lines.push_back(std::format("{} {}", sent.action, sent.id));
    if (sent.source.empty()) continue;
    const Json source = Json::parse(sent.source);
    lines.back() += std::format(" {}", source[sent.action == "update" ? "doc.v" : "v"].text());
  }
  return lines;
}

void FakeCluster::respond(EsResult result, std::size_t request) {
  EsCallback done = std::move(pending.at(request).done);
  pending.erase(pending.begin() + static_cast<std::ptrdiff_t>(request));
  done(std::move(result));
  bolt->advance();
}

void FakeCluster::answer(std::vector<std::string> outcomes, std::size_t request) {
  const std::vector<SentItem>& items = pending.at(request).items;
  if (outcomes.empty()) outcomes.assign(items.size(), item::done);
  JsonArray list;
  bool errors = false;
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    errors = errors || outcomes[at].contains("error");
    list.add(JsonObject{}.add(items.at(at).action, JsonView::trusted(outcomes[at])));
  }
  const std::string body = JsonObject{}.add("errors", errors).add("items", list).text();
  respond(freshet::HttpResponse{.status = 200, .body = body}, request);
}

void FakeCluster::drain() {
  for (int round = 0; !bolt->inputs(BoltHarness::Fate::held).empty(); ++round) {
    if (round == 1000) throw std::runtime_error{"the bolt holds tuples, and sends nothing"};
    bolt->advance(std::chrono::milliseconds{100});
    while (!pending.empty()) answer();
  }
}

}  // namespace freshet::testing
