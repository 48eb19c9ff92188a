#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet::cli {

/// What can follow one subcommand.
struct CommandWords {
  std::string name;
  std::vector<std::string> flags;    ///< With their dashes.
  std::vector<std::string> choices;  ///< For its argument. Without any, that is a file.
};

/// For bash, zsh or fish. Throws `ConfigError` for another shell.
std::string completion_script(std::string_view shell, const std::vector<CommandWords>& commands);

}  // namespace freshet::cli
