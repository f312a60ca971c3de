// The command `completions` prints a script with which a shell completes the commands and their options.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/manual.h"
#include "core/base/files/files.h"
#include "core/base/json.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

using Commands = std::vector<CommandInfo>;

enum class Shell : uint8_t { bash, fish, zsh };
constexpr auto enum_names(Shell /*tag*/) { return std::array{"bash", "fish", "zsh"}; }

struct CompletionsArguments : CommonArguments {
  std::optional<Shell> shell;
  const CommandLine* line = nullptr;
};

// Makes a help text fit for a script. The manual's path is replaced, since a package's scripts are written before it is
// installed. So is each character that bash, fish or zsh would take for the end of a quoted description.
std::string script_description(std::string help) {
  const std::string manual = Path(manual_page("methods")).parent_path().string();
  if (const size_t start = help.find(manual); start != std::string::npos) help.replace(start, manual.size(), "docs");
  std::string plain;
  for (const char letter : help) {
    if (letter == '\'')
      plain += "’";
    else if (std::string_view("\\[]").find(letter) == std::string_view::npos)
      plain += letter;
  }
  return plain;
}

std::string bash_script(const Commands& commands) {
  std::string names;
  std::string choices;
  std::string options;
  for (const CommandInfo& command : commands) {
    names += command.name + ' ';
    std::vector<std::string> option_names;
    for (const CommandInfo::Option& option : command.options) {
      option_names.push_back(option.name);
      if (!option.choices.empty())
        choices += formatted("    '{} {} '*) words='{}' ;;\n", command.name, option.name, joined(option.choices, " "));
    }
    options += formatted("    '{} '*' -') words='{}' ;;\n", command.name, joined(option_names, " "));
  }
  return formatted(R"(_lullwork() {{
  local words=
  case "${{COMP_WORDS[1]}} $3 ${{2:0:1}}" in
{}{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _lullwork lullwork
)",
                   choices, options, names);
}

std::string zsh_script(const Commands& commands) {
  std::string names;
  std::string options;
  for (const CommandInfo& command : commands) {
    names += formatted("    '{}:{}'\n", command.name, script_description(command.description));
    options += formatted("  {}) _arguments", command.name);
    for (const CommandInfo::Option& option : command.options) {
      const std::string values = option.choices.empty() ? "_files" : formatted("({})", joined(option.choices, " "));
      options += formatted(" '*{}[{}]{}'", option.name, script_description(option.help),
                           option.takes_value ? ":value:" + values : "");
    }
    options += " '*:file:_files' ;;\n";
  }
  return formatted(R"(#compdef lullwork
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                   names, options);
}

std::string fish_script(const Commands& commands) {
  std::string script;
  for (const CommandInfo& command : commands) {
    script += formatted("complete -c lullwork -f -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                        script_description(command.description));
    for (const CommandInfo::Option& option : command.options) {
      const char* const value = option.takes_value ? " -r" : "";
      script += formatted("complete -c lullwork -n '__fish_seen_subcommand_from {}' -l {} -d '{}'{}\n", command.name,
                          option.name.substr(2), script_description(option.help),
                          option.choices.empty() ? value : formatted(" -x -a '{}'", joined(option.choices, " ")));
    }
  }
  return script;
}

std::string script_for(Shell shell, const Commands& commands) {
  switch (shell) {
    case Shell::fish:
      return fish_script(commands);
    case Shell::zsh:
      return zsh_script(commands);
    case Shell::bash:
      break;
  }
  return bash_script(commands);
}

void completions_command(const CompletionsArguments& arguments) {
  const std::string script = script_for(arguments.shell.value_or(Shell::bash), arguments.line->commands());
  std::cout << (arguments.json ? to_text({{"script", script}}) + '\n' : script);
}

}  // namespace

void add_completions_command(CommandLine& line) {
  line.add("completions", "Print a script with which a shell completes these commands.",
           "completions bash > ~/.local/share/bash-completion/completions/lullwork", completions_command,
           [&line](CommandOptions& command, CompletionsArguments& arguments) {
             arguments.line = &line;
             command
                 .choice("SHELL", arguments.shell, "Write the script for this shell. The packages install all three.")
                 .required();
           });
}

}  // namespace lullwork
