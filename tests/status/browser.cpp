#include <freshet/tests/status/browser.hpp>

#include <format>
#include <fstream>
#include <stdexcept>

#include <unistd.h>

#include <freshet/tests/support/http.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet::testing {

Browser::Browser()
    : driver_{
          {"chromedriver", std::format("--port={}", port_.number())},
          {.environment = {{"HOME", home_.path().string()}, {"TMPDIR", home_.path().string()}}}} {
  if (!eventually([&] { return is_listening(port_.number()); })) {
    throw std::runtime_error{"chromedriver has not started: " + driver_.err()};
  }
  JsonArray flags;
  for (const char* flag :
       {"--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        "--remote-debugging-pipe", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"}) {
    flags.add(flag);
  }
  flags.add("--user-data-dir=" + (home_ / "profile").string());
  if (::geteuid() == 0) flags.add("--no-sandbox");  // it does not start as root otherwise

  JsonObject wanted;
  wanted.add("goog:chromeOptions", JsonObject{}.add("args", flags));
  wanted.add("goog:loggingPrefs", JsonObject{}.add("browser", "WARNING"));
  const Json session =
      call("", JsonObject{}.add("capabilities", JsonObject{}.add("alwaysMatch", wanted)));
  session_ += '/' + session["sessionId"].as_text();
}

Json Browser::call(std::string_view path, JsonView body) {
  const HttpResponse reply = http_call(
      port_.url(),
      {.method = "POST", .target = session_ + std::string{path}, .body = std::string{body.text()}});
  if (reply.status != 200) throw std::runtime_error{"the browser answered " + reply.body};
  return Json{Json::parse(reply.body)["value"]};
}

Json Browser::call_devtools(std::string_view command, JsonView parameters) {
  return call("/goog/cdp/execute", JsonObject{}.add("cmd", command).add("params", parameters));
}

void Browser::open(std::string_view url) { call("/url", JsonObject{}.add("url", url)); }

Json Browser::evaluate(std::string_view expression) {
  return call(
      "/execute/sync",
      JsonObject{}.add("script", std::format("return {}", expression)).add("args", JsonArray{}));
}

std::string Browser::text_of(std::string_view selector) {
  return evaluate(std::format("document.querySelector({:?})?.innerText ?? ''", selector))
      .view()
      .as_text();
}

void Browser::press(std::string_view key) {
  JsonArray strokes;
  for (const char* type : {"keyDown", "keyUp"}) {
    strokes.add(JsonObject{}.add("type", type).add("value", key));
  }
  JsonObject keyboard;
  keyboard.add("type", "key").add("id", "keyboard").add("actions", strokes);
  call("/actions", JsonObject{}.add("actions", JsonArray{}.add(keyboard)));
}

void Browser::emulate(int width, int height, std::string_view scheme) {
  JsonObject screen;
  screen.add("width", width).add("height", height).add("deviceScaleFactor", 1).add("mobile", false);
  call_devtools("Emulation.setDeviceMetricsOverride", screen);
  JsonObject feature;
  feature.add("name", "prefers-color-scheme").add("value", scheme);
  call_devtools("Emulation.setEmulatedMedia",
                JsonObject{}.add("features", JsonArray{}.add(feature)));
}

void Browser::save_screenshot(const std::filesystem::path& file) {
  std::ofstream{file, std::ios::binary}
      << from_base64(call_devtools("Page.captureScreenshot", JsonObject{})["data"].as_text());
}

std::string Browser::complaints() {
  return call("/se/log", JsonObject{}.add("type", "browser")).text();
}

}  // namespace freshet::testing
