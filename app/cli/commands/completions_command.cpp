// completions: a script with which a shell completes the commands and their options.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/manual.h"
#include "core/base/files/files.h"
#include "core/base/json.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

using Commands = std::vector<CommandFacts>;

struct Arguments : CommonArguments {
  std::string shell;
  const CommandLine* line = nullptr;
};

// Without the manual's place, since a package's scripts are written before it is installed. And without what any of the
// three shells would take for the end of a quoted description.
std::string described(std::string help) {
  const std::string manual = Path(manual_page("methods")).parent_path().string();
  if (const size_t at = help.find(manual); at != std::string::npos) help.replace(at, manual.size(), "docs");
  std::string plain;
  for (const char letter : help) {
    if (letter == '\'')
      plain += "’";
    else if (std::string_view("\\[]").find(letter) == std::string_view::npos)
      plain += letter;
  }
  return plain;
}

std::string for_bash(const Commands& commands) {
  std::string names;
  std::string choices;
  std::string options;
  for (const CommandFacts& command : commands) {
    names += command.name + ' ';
    std::vector<std::string> own;
    for (const CommandFacts::Option& option : command.options) {
      own.push_back(option.name);
      if (!option.choices.empty())
        choices += formatted("    '{} {} '*) words='{}' ;;\n", command.name, option.name, joined(option.choices, " "));
    }
    options += formatted("    '{} '*' -') words='{}' ;;\n", command.name, joined(own, " "));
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

std::string for_zsh(const Commands& commands) {
  std::string names;
  std::string options;
  for (const CommandFacts& command : commands) {
    names += formatted("    '{}:{}'\n", command.name, described(command.description));
    options += formatted("  {}) _arguments", command.name);
    for (const CommandFacts::Option& option : command.options) {
      const std::string values = option.choices.empty() ? "_files" : formatted("({})", joined(option.choices, " "));
      options +=
          formatted(" '*{}[{}]{}'", option.name, described(option.help), option.takes_value ? ":value:" + values : "");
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

std::string for_fish(const Commands& commands) {
  std::string script;
  for (const CommandFacts& command : commands) {
    script += formatted("complete -c lullwork -f -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                        described(command.description));
    for (const CommandFacts::Option& option : command.options) {
      const char* const value = option.takes_value ? " -r" : "";
      script += formatted("complete -c lullwork -n '__fish_seen_subcommand_from {}' -l {} -d '{}'{}\n", command.name,
                          option.name.substr(2), described(option.help),
                          option.choices.empty() ? value : formatted(" -x -a '{}'", joined(option.choices, " ")));
    }
  }
  return script;
}

void completions_command(const Arguments& arguments) {
  const std::map<std::string, std::string (*)(const Commands&)> writers = {
      {"bash", for_bash}, {"fish", for_fish}, {"zsh", for_zsh}};
  const std::string script = writers.at(arguments.shell)(arguments.line->commands());
  std::cout << (arguments.json ? to_text({{"script", script}}) + '\n' : script);
}

}  // namespace

void add_completions_command(CommandLine& line) {
  line.add("completions", "Print a script with which a shell completes these commands",
           "completions bash > ~/.local/share/bash-completion/completions/lullwork", completions_command,
           [&line](CommandOptions& command, Arguments& arguments) {
             arguments.line = &line;
             command.choice("SHELL", arguments.shell, {"bash", "fish", "zsh"}, "Packages install all three").required();
           });
}

}  // namespace lullwork
