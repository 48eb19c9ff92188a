#pragma once

#include <format>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/tests/cli/command_test.hpp>
#include <freshet/tests/operators/queue/broker_environment.hpp>

namespace freshet::testing {

/// Runs pipelines between a file, a queue and the real server, which is behind `proxy`.
class QueuePipelineTest : public CommandTest {
 protected:
  /// Writes NAME.yaml. The steps are YAML maps without their braces.
  void write_pipeline(const std::string& name, std::string_view source, std::string_view sink) {
    folder.write(name + ".yaml",
                 std::format("name: {}-{}\nparallelism: 2\n"
                             "elasticsearch: {{nodes: '{}', checkpoint_index: {}}}\n"
                             "source: {{{}}}\nsink: {{{}}}\n",
                             queue, name, proxy.url(), checkpoints, source, sink));
  }
  void add_script(const std::string& name, std::string_view lua) {
    folder.write(name + ".yaml", std::format("{}transforms: [{{type: lua, script: '{}'}}]\n",
                                             read_file(folder / (name + ".yaml")), lua));
  }
  [[nodiscard]] std::string into_index(std::string_view more = {}) const {
    return std::format("type: index, index: {}, grace_period: 100ms{}", index, more);
  }

  /// Each run has a state directory of its own, as on another host.
  [[nodiscard]] ChildProcess start(const std::string& name, const Words& flags = {}) {
    Words command{FRESHET_COMMAND, "run",         name + ".yaml",
                  "--json",        "--state-dir", std::format("host-{}", ++hosts)};
    command.append_range(flags);
    return ChildProcess{command, options};
  }
  [[nodiscard]] ProcessResult run_once(const std::string& name) {
    return start(name, {"--once"}).wait();
  }
  [[nodiscard]] ProcessResult check(const std::string& name) const {
    return run_process({FRESHET_COMMAND, "check", name + ".yaml"}, {}, options);
  }

  /// Changes number `first` to `end`, which rewrite 500 documents over and over.
  std::string changes(int first, int end) {
    std::string lines;
    for (int n = first; n < end; ++n) {
      const std::string id = std::to_string(n % 500);
      lines += (expected[id] = std::format(R"({{"id":"{}","n":{}}})", id, n)) + '\n';
    }
    return lines;
  }
  [[nodiscard]] bool index_comes_right() const {
    return eventually([&] {
      return server.call("HEAD", "/" + index).status == 200 && server.documents(index) == expected;
    });
  }

  /// Kills a consumer whose first bulks were confirmed and whose later ones were not.
  void kill_a_consumer_mid_stream(const std::string& name) {
    proxy.set_script([passed = 0](const HttpRequest& request) mutable -> Fault {
      if (!request.is_bulk() || ++passed <= 4) return fault::Pass{};
      return fault::Swallow{};
    });
    const std::size_t faults = proxy.fault_count();
    ChildProcess doomed = start(name);
    ASSERT_TRUE(eventually([&] { return proxy.fault_count() > faults; })) << doomed.err();
    doomed.signal(SIGKILL);
    std::ignore = doomed.wait();
    proxy.set_script({});
  }

  /// Streams changes from standard input through `the_queue` into the index. In their midst the
  /// broker is killed and started again, and the search server is away for a while.
  void expect_to_survive(std::string_view the_queue, const std::function<void()>& crash_broker,
                         std::string_view source_keys = {}) {
    write_pipeline("in", "type: file, path: '-', format: ndjson, id_field: id", the_queue);
    write_pipeline("out", std::format("{}{}", the_queue, source_keys),
                   into_index(", batch_size: 100"));
    ChildProcess producer = start("in");
    ChildProcess consumer = start("out");
    producer.write(changes(0, 1000));
    ASSERT_TRUE(index_comes_right()) << producer.err() << consumer.err();

    proxy.stop();
    producer.write(changes(1000, 3000));
    ASSERT_TRUE(eventually([&] { return consumer.err().contains(proxy.address()); }));
    producer.write(changes(3000, 5000));
    crash_broker();
    producer.write(changes(5000, 6000));
    proxy.start();
    producer.close_input();
    EXPECT_THAT(producer.wait(2 * default_patience), EndsWithStatus(0));
    EXPECT_TRUE(index_comes_right()) << consumer.err();
    consumer.signal(SIGTERM);
    const ProcessResult result = consumer.wait();
    EXPECT_THAT(result, EndsWithStatus(0));
    EXPECT_THAT(result.err, ::testing::HasSubstr("source has waited"));
    EXPECT_THAT(run_once("out"), EndsWithStatus(0));
    EXPECT_EQ(server.documents(index), expected);
  }

  FaultProxy proxy{server.url()};
  std::string queue = unique_queue_name();
  std::string checkpoints = server.unique_name();
  Documents expected;
  int hosts = 0;
};

}  // namespace freshet::testing
