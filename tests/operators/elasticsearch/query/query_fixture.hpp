#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/operators/elasticsearch/es_config.hpp>
#include <freshet/operators/elasticsearch/es_query.hpp>
#include <freshet/topology/bolt_harness.hpp>

namespace freshet::testing {

using Fate = BoltHarness::Fate;
using Texts = std::vector<std::string>;

/// A bolt on the harness, whose requests wait until the test answers them.
class QueryFixture : public ::testing::Test {
 protected:
  struct Exchange {
    std::string path;
    std::string body;
    EsCallback done;
  };

  class Transport final : public EsTransport {
   public:
    explicit Transport(QueryFixture& fixture) : fixture_{fixture} {}
    ServerInfo connect(std::stop_token /*stop*/) override { return fixture_.server; }
    void send(EsRequest request, EsCallback done) override {
      fixture_.sent.emplace_back(request.path, *request.body, std::move(done));
    }

   private:
    QueryFixture& fixture_;
  };

  EsQueryOptions wired(EsQueryOptions options) {
    options.transport = [this] { return std::make_unique<Transport>(*this); };
    return options;
  }

  void respond(std::size_t request, EsResult result) {
    sent.at(request).done(std::move(result));
    harness->advance();
  }
  void respond_ok(std::size_t request, std::string body) {
    respond(request, HttpResponse{.status = 200, .body = std::move(body)});
  }
  void respond_oversized(std::size_t request) {
    respond(request, std::unexpected{HttpError{.kind = HttpError::Kind::reply_too_large,
                                               .message = "the reply is too large",
                                               .may_have_landed = true}});
  }
  void wait_out_pause() { harness->advance(std::chrono::seconds{10}); }

  [[nodiscard]] Texts emitted(std::string_view field) const {
    Texts texts;
    for (const auto& each : harness->emitted()) texts.push_back(each.tuple[field].to_string());
    return texts;
  }

  static std::string joined(const Texts& parts) {
    std::string text;
    for (const std::string& part : parts) text += (text.empty() ? "" : ",") + part;
    return text;
  }

  const EsConfig unused_config{"unused.invalid:1"};
  ServerInfo server;
  std::deque<Exchange> sent;
  std::optional<BoltHarness> harness;
};

}  // namespace freshet::testing
