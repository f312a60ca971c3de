// These classes declare commands and their options. They hide CLI11, so that only one file has to compile it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/enum_names.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own
class App;
}

namespace lullwork {

// A CommandOptions adds options to one command. A name without dashes is positional, and "--name VALUE" also names the
// value in the help. Whatever a variable holds beforehand is the option's default.
class CommandOptions {
 public:
  explicit CommandOptions(CLI::App& app) : app_(&app) {}

  CommandOptions& flag(const std::string& name, bool& value, const std::string& help);
  CommandOptions& text(const std::string& name, std::string& value, const std::string& help);
  CommandOptions& texts(const std::string& name, std::vector<std::string>& values, const std::string& help);
  // The option may be repeated, and `take` is called with each value.
  CommandOptions& repeatable(const std::string& name, const std::function<void(const std::string&)>& take,
                             const std::string& help);
  CommandOptions& choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                         const std::string& help);
  // The choices are the enum's names.
  template <NamedEnum Enum>
  CommandOptions& choice(const std::string& name, std::optional<Enum>& value, const std::string& help) {
    const auto names = enum_names(Enum{});
    const auto store = [&value](const std::string& given) { value = enum_named<Enum>(given); };
    return add_choice(name, store, {names.begin(), names.end()}, help);
  }
  CommandOptions& number(const std::string& name, std::optional<int64_t>& value, int64_t least, int64_t most,
                         const std::string& help);
  // The number may also be written as 2e6 or 2M.
  CommandOptions& count(const std::string& name, std::optional<int64_t>& value, int64_t least, int64_t most,
                        const std::string& help);
  CommandOptions& number(const std::string& name, std::optional<double>& value, double least, double most,
                         const std::string& help);

  // These change the option that was added last.
  CommandOptions& required();
  CommandOptions& hidden();
  CommandOptions& excludes(const std::string& other);
  // Sets `given` if the command line has the option, which tells its default from the same value typed.
  CommandOptions& notes_use(bool& given);

 private:
  CommandOptions& add_choice(const std::string& name, const std::function<void(const std::string&)>& store,
                             const std::vector<std::string>& choices, const std::string& help);

  CLI::App* app_;
};

struct CommonArguments {
  bool json = false;
};

// A CommandInfo holds what a shell needs to complete a command.
struct CommandInfo {
  struct Option {
    // The name includes its dashes.
    std::string name;
    std::string help;
    bool takes_value = false;
    std::vector<std::string> choices;
  };

  std::string name;
  std::string description;
  std::vector<Option> options;
};

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;

  // `declare` binds the options to the arguments that `body` then gets. Every command has --json.
  template <class Arguments, class Declare>
  void add(const char* name, const char* description, const char* example, void (*body)(const Arguments&),
           const Declare& declare) {
    const auto arguments = std::make_shared<Arguments>();
    // NOLINTNEXTLINE(misc-const-correctness): it misses the change where `declare` is a plain function.
    CommandOptions command =
        add_command(name, description, example, arguments->json, [arguments, body] { body(*arguments); });
    declare(command, *arguments);
  }

  std::vector<CommandInfo> commands() const;

  // Parses the arguments, runs the chosen command and returns the exit status. An error from the command is thrown on.
  int run(int argc, char** argv);

 private:
  CommandOptions add_command(const char* name, const char* description, const char* example, bool& json,
                             std::function<void()> body);

  std::unique_ptr<CLI::App> app_;
  std::function<void()> chosen_;
};

}  // namespace lullwork
