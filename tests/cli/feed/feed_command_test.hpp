#pragma once

#include <algorithm>

#include <freshet/tests/cli/command_test.hpp>
#include <freshet/tests/operators/feed/feed_server.hpp>

namespace freshet::testing {

/// Runs pipeline.yaml, whose source has the keys that read what `page` writes.
class FeedCommandTest : public CommandTest {
 protected:
  FeedCommandTest() {
    options.environment.insert(
        {{"ES_URL", url}, {"CHECKPOINTS", checkpoints}, {"SHOP", feed.url()}});
  }

  void write_pipeline(std::string_view source, std::string_view rest = {}) {
    folder.write("pipeline.yaml", std::format(R"(name: test
elasticsearch: {{nodes: '{}', checkpoint_index: {}}}
source: {{since_parameter: since, cursor: until, items: changes, document: doc, {}}}
sink: {{type: index, index: {}, grace_period: 500ms}}
{})",
                                              url, checkpoints, source, index, rest));
  }

  [[nodiscard]] ProcessResult freshet(Words words) const {
    words.insert(words.begin(), FRESHET_COMMAND);
    words.emplace_back("--json");
    return run_process(words, {}, options);
  }
  [[nodiscard]] ProcessResult run_once() const {
    return freshet({"run", "pipeline.yaml", "--once"});
  }
  [[nodiscard]] ChildProcess start() const {
    return ChildProcess{{FRESHET_COMMAND, "run", "pipeline.yaml", "--json"}, options};
  }

  [[nodiscard]] bool has(const std::string& target, int id) const {
    return server.call("GET", std::format("/{}/_doc/{}", target, id)).status == 200;
  }
  [[nodiscard]] std::ptrdiff_t times_asked(std::string_view target) const {
    return std::ranges::count(feed.targets(), target);
  }
  [[nodiscard]] bool has_stored(std::string_view cursor) const {
    return std::ranges::any_of(server.documents(checkpoints) | std::views::values,
                               [&](const std::string& stored) { return stored.contains(cursor); });
  }

  /// A feed that gives `items` once, and nothing after that.
  void serve_once(const std::string& path, const std::string& cursor, std::string_view items) {
    feed.serve(path, page(cursor, items));
    feed.serve(std::format("{}?since={}", path, cursor), page(cursor));
  }
  /// Sends the start of a reply with `items`, and never its end.
  void stall(const std::string& target, const std::string& items) {
    feed.on(target, [=](const auto&, HttpConnection& client, const auto&) {
      send_raw(client, FeedServer::chunked_head);
      send_raw(client, FeedServer::chunk(R"({"until":"unfinished","changes":[)" + items));
      client.wait_for_close();
    });
  }

  FeedServer feed;
  std::string checkpoints = server.unique_name();
};

}  // namespace freshet::testing
