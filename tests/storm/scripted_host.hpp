#pragma once

#include <format>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/tests/support/child_process.hpp>
#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::testing {

/// Plays Storm's part, in Storm's spelling, to the second of two tasks of "work".
class ScriptedHost {
 public:
  /// `inputs` are the fields of "orders", and `outputs` those of each stream, both as JSON.
  ScriptedHost(const std::vector<std::string>& command, const ProcessOptions& options,
               std::string_view inputs, std::string_view outputs = "{}")
      : child{command, options} {
    send(std::format(
        R"({{"pidDir":{:?},"conf":{{"topology.name":"shop"}},"context":{{"taskid":3,)"
        R"("componentid":"work","task->component":{{"1":"orders","2":"work","3":"work"}},)"
        R"("stream->outputfields":{},"source->stream->fields":{{"orders":{{"default":{}}}}}}}}})",
        pids.path().string(), outputs, inputs));
  }

  static std::string tuple(long id, std::string_view values) {
    return std::format(R"({{"comp":"orders","tuple":{},"task":1,"stream":"default","id":"{}"}})",
                       values, id);
  }
  void send(std::string_view message) { child.write(std::format("{}\nend\n", message)); }

  /// The child's messages so far with that command. Throws if it has printed anything else.
  [[nodiscard]] std::vector<Json> said(std::string_view command) const {
    std::vector<Json> found;
    const std::string out = child.out();
    for (std::size_t at = 0, end = 0; (end = out.find("\nend\n", at)) != std::string::npos;
         at = end + 5) {
      Json message = Json::parse(std::string_view{out}.substr(at, end - at));
      if (at > 0 && message["command"].as_text() == command) found.push_back(std::move(message));
    }
    return found;
  }

  /// How often each id got that verdict.
  [[nodiscard]] std::map<long, int> verdicts(std::string_view command) const {
    std::map<long, int> counts;
    for (const Json& message : said(command)) ++counts[std::stol(message["id"].as_text())];
    return counts;
  }
  static std::map<long, int> each_once(long first, long last) {
    std::map<long, int> counts;
    for (long id = first; id <= last; ++id) counts[id] = 1;
    return counts;
  }

  ProcessResult finish() {
    child.close_input();
    return child.wait();
  }

  TempDir pids;
  ChildProcess child;
};

/// Every dead letter under a state directory.
inline std::string letters_under(const std::filesystem::path& state) {
  std::string text;
  for (const auto& file : std::filesystem::recursive_directory_iterator{state}) {
    if (file.path().extension() == ".ndjson" &&
        file.path().parent_path().filename() == "dead-letters") {
      text += read_file(file);
    }
  }
  return text;
}

}  // namespace freshet::testing
