#include <freshet/cli/completion.hpp>

#include <format>

#include <freshet/cli/connection.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::cli {
namespace {

std::string word_list(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "" : " ") + word;
  return list.empty() ? "''" : shell_word(list);
}

std::string names_of(const std::vector<CommandWords>& commands) {
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const CommandWords& command : commands) names.push_back(command.name);
  return word_list(names);
}

std::string for_bash(const std::vector<CommandWords>& commands) {
  std::string cases;
  for (const CommandWords& command : commands) {
    cases += std::format("      {}) flags={} words={} ;;\n", shell_word(command.name),
                         word_list(command.flags), word_list(command.choices));
  }
  return std::format(R"sh(_freshet() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} flags='--help --version' words=''
  if ((COMP_CWORD == 1)); then
    words={}
  else
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  if [[ $typed == -* ]]; then words=$flags; fi
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
}}
complete -o default -F _freshet freshet
)sh",
                     names_of(commands), cases);
}

std::string for_fish(const std::vector<CommandWords>& commands) {
  std::string script =
      std::format("complete -c freshet -n __fish_use_subcommand -f -a {}\n", names_of(commands));
  for (const CommandWords& command : commands) {
    const std::string start = std::format(
        "complete -c freshet -n {}", shell_word("__fish_seen_subcommand_from " + command.name));
    for (const std::string& flag : command.flags) {
      script += std::format("{} -l {}\n", start, shell_word(flag.substr(2)));
    }
    if (command.choices.empty()) continue;
    script += std::format("{} -f -a {}\n", start, word_list(command.choices));
  }
  return script;
}

}  // namespace

std::string completion_script(std::string_view shell, const std::vector<CommandWords>& commands) {
  if (shell == "bash") return for_bash(commands);
  if (shell == "zsh") return "autoload -U +X bashcompinit && bashcompinit\n" + for_bash(commands);
  if (shell == "fish") return for_fish(commands);
  throw ConfigError{"name a shell: bash, zsh or fish"};
}

}  // namespace freshet::cli
