// The page in a real browser, on a topology that indexes into the real server.

#include <format>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include <freshet/operators/elasticsearch/es_index_bolt.hpp>
#include <freshet/runtime/run.hpp>
#include <freshet/runtime/status/status_server.hpp>
#include <freshet/tests/status/browser.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";
constexpr std::string_view token = "a-token-for-the-browser";

/// Emits an order every few milliseconds. The first has markup where its amount should be.
class OrderSpout : public Spout {
 public:
  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = {"source", "id"}}; }
  void open(SpoutContext& context) override {
    checkpoint_ = &context.checkpoint();
    context.gauge("lag_records").set(1234);
    context.every(std::chrono::milliseconds{5}, [this] { ++due_; });
  }
  Next next(SpoutEmitter& out) override {
    for (; sent_ < due_; ++sent_) {
      out.emit({JsonObject{}.add("amount", sent_ == 0 ? Value{markup} : Value{sent_}), sent_});
      checkpoint_->mark(std::format("https://reader:hunter2@shop.example/orders?after={}", sent_));
    }
    return Next::asleep;
  }

 private:
  Checkpoint* checkpoint_ = nullptr;
  std::int64_t due_ = 0;
  std::int64_t sent_ = 0;
};

class Page : public ::testing::Test {
 protected:
  Page() {
    TopologyBuilder builder;
    builder.spout<OrderSpout>("orders");
    builder.bolt("<i>audit", [](const Tuple&) {}).from("orders");
    builder.bolt<EsIndexBolt>("index", EsConfig{proxy.url()}, DefaultEsTupleMapper{index})
        .from("orders");
    job = std::jthread{[this, topology = builder.build("shop")](const std::stop_token& stop) {
      run(topology,
          {.state_dir = dir.path(), .stop = stop, .handle_signals = false, .status = status});
    }};
    browser.emulate(1280, 900, "light");
    browser.open(std::format("http://any:{}@{}/", token, status->url().substr(7)));
  }

  ::testing::AssertionResult shows(std::string_view selector, std::string_view words) {
    std::string text;
    if (eventually([&] { return (text = browser.text_of(selector)).contains(words); })) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << selector << " shows " << text;
  }
  bool holds(std::string_view expression) { return browser.evaluate(expression).view().as_bool(); }
  void save(std::string_view name) {
    browser.save_screenshot(std::format(SCREENSHOTS "/{}.png", name));
  }

  SearchServer server;
  std::string index = server.create_index(R"({"properties":{"amount":{"type":"long"}}})");
  FaultProxy proxy{server.url()};
  TempDir dir;
  Browser browser;
  std::shared_ptr<StatusServer> status =
      std::make_shared<StatusServer>(StatusOptions{.address = "0", .token = std::string{token}});
  std::jthread job;
};

TEST_F(Page, FiguresMoveMarkupStaysTextAndAStalledServerShowsItsReason) {
  ASSERT_TRUE(shows("#verdict", "Flowing"));
  std::set<std::string> totals;
  EXPECT_TRUE(eventually([&] {
    totals.insert(browser.text_of("#servers dd"));
    return totals.size() >= 3;
  }));
  EXPECT_TRUE(holds("document.querySelector('.chart .line').getTotalLength() > 0"));
  EXPECT_TRUE(holds("document.querySelectorAll('#edges path').length === 2"));
  EXPECT_TRUE(shows("#sources", "1,234 records"));
  EXPECT_TRUE(shows("#sources", "https://***@shop.example/orders?***"));

  EXPECT_TRUE(shows("#letters code", markup));
  EXPECT_TRUE(shows("#nodes", "<i>audit"));
  EXPECT_TRUE(holds("document.querySelector('main :is(img, script, i)') === null"));
  save("flowing");

  proxy.set_script([](const HttpRequest&) -> Fault {
    return fault::server_error(429, "cluster_block_exception", "the <b>disk</b> is full");
  });
  ASSERT_TRUE(shows("#verdict", "Stalled"));
  EXPECT_THAT(browser.text_of("#verdict"), HasSubstr("the <b>disk</b> is full"));
  EXPECT_THAT(browser.text_of("#servers"), HasSubstr("the <b>disk</b> is full"));
  EXPECT_THAT(browser.text_of(".node.stuck"), HasSubstr("index"));
  EXPECT_TRUE(shows("#errors", "index has waited"));
  browser.emulate(1280, 900, "dark");
  save("stalled");

  proxy.set_script([](const HttpRequest&) -> Fault { return fault::Pass{}; });
  EXPECT_TRUE(shows("#verdict", "Flowing"));
  EXPECT_EQ(browser.complaints(), "[]");

  job.request_stop();
  EXPECT_TRUE(shows("#verdict", "Stopped"));
  job.join();
  status.reset();
  EXPECT_TRUE(shows("#verdict", "No answer"));
}

TEST_F(Page, WorksByKeyboardOnAPhoneAndInTheDark) {
  const char* const background = "getComputedStyle(document.body).backgroundColor";
  const std::string light = browser.evaluate(background).text();
  browser.emulate(360, 1800, "dark");
  EXPECT_NE(browser.evaluate(background).text(), light);

  ASSERT_TRUE(shows("#letters code", markup));
  for (int stop_on_the_way = 0; stop_on_the_way < 4; ++stop_on_the_way) browser.press(Browser::tab);
  browser.press(Browser::enter);
  EXPECT_EQ(browser.text_of("#details h3"), "orders");
  const std::string before = browser.text_of("#details dl");
  EXPECT_TRUE(eventually([&] { return browser.text_of("#details dl") != before; }));
  EXPECT_TRUE(holds("document.activeElement.value === 'orders'")) << "an update took the focus";
  EXPECT_TRUE(holds("document.documentElement.scrollWidth <= innerWidth"));
  save("phone");

  browser.press(Browser::escape);
  EXPECT_EQ(browser.text_of("#details"), "");
  EXPECT_EQ(browser.complaints(), "[]");
}

}  // namespace
}  // namespace freshet::testing
