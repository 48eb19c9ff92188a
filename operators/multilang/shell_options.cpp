#include <freshet/operators/multilang/shell_options.hpp>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <ranges>

#include <unistd.h>

namespace freshet {
namespace {

namespace fs = std::filesystem;

bool can_run(const fs::path& file) {
  std::error_code unreachable;
  return fs::is_regular_file(file, unreachable) && access(file.c_str(), X_OK) == 0;
}

}  // namespace

void ShellOptions::check() const {
  if (command.empty() || command.front().empty()) {
    throw ConfigError{"the command is empty: give the program, then each argument, as a list"};
  }
  const auto has_nul = [](const std::string& text) { return text.contains('\0'); };
  if (std::ranges::any_of(command, has_nul)) throw ConfigError{"the command holds a NUL byte"};
  for (const auto& [name, value] : environment) {
    if (name.empty() || name.contains('=') || has_nul(name) || has_nul(value)) {
      throw ConfigError{std::format("the environment cannot hold the variable {:.40?}", name)};
    }
  }
  if (!conf.view().is_null() && conf.view().type() != JsonView::Type::object) {
    throw ConfigError{std::format("conf is {}, not an object", describe(conf.view().type()))};
  }
  if (timeout < std::chrono::milliseconds{100}) throw ConfigError{"timeout must be 100ms or more"};
  if (max_message_bytes < 1024) throw ConfigError{"the limit on messages must be 1 KiB or more"};
}

fs::path ShellOptions::find_program() const {
  const fs::path base = directory.empty() ? fs::current_path() : fs::absolute(directory);
  if (std::error_code unreachable; !fs::is_directory(base, unreachable)) {
    throw ConfigError{std::format("there is no directory {:?} to run in", base.string())};
  }
  const std::string& name = command.front();
  if (name.contains('/')) {
    if (can_run(base / name)) return base / name;
  } else {
    const auto own_path = environment.find("PATH");
    const char* const path =
        own_path != environment.end() ? own_path->second.c_str() : std::getenv("PATH");
    for (const auto folder :
         std::string_view{path != nullptr ? path : "/usr/bin:/bin"} | std::views::split(':')) {
      const fs::path file = base / std::string_view{folder} / name;
      if (can_run(file)) return file;
    }
  }
  // What follows a space may be an argument, and so a secret.
  if (const std::size_t space = name.find(' '); space != std::string::npos) {
    throw ConfigError{std::format(
        "the command starts with {:?} and a space, but no shell splits it: give the program and "
        "each argument as a list",
        name.substr(0, space))};
  }
  throw ConfigError{std::format("there is no executable file {:?} in {}", name,
                                name.contains('/') ? base.string() : "PATH")};
}

}  // namespace freshet
