#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/port.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::testing {

/// A headless Chromium, driven through the `chromedriver` on PATH. It can reach loopback only.
/// Every call throws if the browser reports an error.
class Browser {
 public:
  // WebDriver's codes for keys.
  static constexpr std::string_view tab = "\ue004";
  static constexpr std::string_view enter = "\ue007";
  static constexpr std::string_view escape = "\ue00c";

  Browser();

  void open(std::string_view url);
  /// The value of a JavaScript expression.
  Json evaluate(std::string_view expression);
  /// The text of the first element that `selector` matches; empty if there is none.
  std::string text_of(std::string_view selector);
  void press(std::string_view key);
  /// `scheme` is `light` or `dark`.
  void emulate(int width, int height, std::string_view scheme);
  void save_screenshot(const std::filesystem::path& file);
  /// What the console has complained of since the last call, as a JSON array.
  std::string complaints();

 private:
  Json call(std::string_view path, JsonView body);
  Json call_devtools(std::string_view command, JsonView parameters);

  TempDir home_;
  ReservedPort port_;
  ChildProcess driver_;
  std::string session_ = "/session";
};

}  // namespace freshet::testing
