#pragma once

#include <csignal>
#include <cstddef>
#include <filesystem>
#include <format>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/fault_proxy.hpp>
#include <freshet/tests/support/raw_json.hpp>
#include <freshet/tests/support/search_server.hpp>
#include <freshet/tests/support/temp_dir.hpp>

namespace freshet::testing {

using Words = std::vector<std::string>;
using Documents = std::map<std::string, std::string>;

/// Runs the real command, in a folder of its own, against the real server.
class CommandTest : public ::testing::Test {
 protected:
  CommandTest() {
    options.directory = folder.path();
    options.environment = {{"XDG_STATE_HOME", (folder / "state").string()},
                           {"FRESHET_PASSWORD", std::nullopt},
                           {"FRESHET_API_KEY", std::nullopt},
                           {"FRESHET_TOKEN", std::nullopt}};
  }

  /// An index in which `n` must be an integer.
  std::string make_index() {
    return server.create_index(R"({"properties":{"n":{"type":"integer"}}})");
  }

  [[nodiscard]] Words load_command(const Words& words) const {
    Words command{FRESHET_COMMAND, "load", "--json", "--url", url, "--index", index};
    command.append_range(words);
    return command;
  }
  [[nodiscard]] ProcessResult load(const Words& words, std::string_view input = {}) const {
    return run_process(load_command(words), input, options);
  }

  /// Passes bulk requests up to `bytes` in all and holds the rest, so that a job cannot end.
  static FaultScript hold_after(std::size_t bytes) {
    return [bytes, seen = std::size_t{0}](const HttpRequest& request) mutable -> Fault {
      seen += request.body.size();
      if (request.is_bulk() && seen > bytes) return fault::Hold{};
      return fault::Pass{};
    };
  }

  static std::size_t count(const ProcessResult& result, const std::string& name) {
    return std::stoul(std::string{json_at(result.out, {name})});
  }
  static std::string text(std::string_view object, const std::string& name) {
    return json_string(json_at(object, {name}));
  }
  static std::vector<std::string> lines_of(const std::filesystem::path& file) {
    const std::string content = read_file(file);
    auto lines = content | std::views::split('\n') | std::ranges::to<std::vector<std::string>>();
    std::erase(lines, "");
    return lines;
  }
  static std::vector<std::string> letters_of(const ProcessResult& result) {
    return lines_of(text(result.out, "dead_letter_file"));
  }

  [[nodiscard]] std::vector<std::string> sources() const {
    return server.documents(index) | std::views::values | std::ranges::to<std::vector>();
  }

  SearchServer server;
  TempDir folder;
  ProcessOptions options;
  std::string url = server.url();
  std::string index = server.unique_name();
};

/// Shows the log if the status is another.
MATCHER_P(EndsWithStatus, status, "") {  // NOLINT(readability-identifier-naming): as gmock's own
  *result_listener << "status " << arg.status << ", after\n" << arg.err;
  return arg.status == status;
}

}  // namespace freshet::testing
