// init.
#include <iostream>

#include "app/cli/commands.h"
#include "core/base/json.h"
#include "core/base/this_process.h"
#include "core/owner/create_project.h"
#include "core/owner/project_folder.h"

namespace lullwork {
namespace {

struct Arguments : CommonArguments {
  std::string subject;
  std::vector<std::string> data;
  std::vector<std::string> held_out;
  std::string preset = "nano";
  std::vector<std::string> settings;
};

Overrides overrides_of(const Arguments& arguments) {
  Path folder = std::filesystem::absolute(arguments.subject.empty() ? "." : arguments.subject).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  Overrides overrides = {{"name", printable(folder.filename().string().substr(0, 64))}};
  for (const std::string& setting : arguments.settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) fail<UsageError>("--set takes KEY=VALUE, not \"{}\".", setting);
    overrides.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return overrides;
}

void init_command(const Arguments& arguments) {
  const NewProject project{arguments.subject,
                           {arguments.data.begin(), arguments.data.end()},
                           {arguments.held_out.begin(), arguments.held_out.end()},
                           settings_from(arguments.preset, overrides_of(arguments))};
  const CorpusSize size = create_project(project, log_to_stderr, stop_on_signal());
  const ProjectStatus status = ProjectFolder(project.folder).status();
  if (const int64_t passes = status.target_tokens / size.training_tokens; passes > 4) {
    log_to_stderr(formatted(
        "The model will read this text {} times, and may learn it by heart. Add text, or lower --tokens.", passes));
  }
  if (arguments.json) {
    std::cout << to_text({{"folder", arguments.subject},
                          {"parameters", status.parameters},
                          {"rounds", status.rounds},
                          {"target_tokens", status.target_tokens},
                          {"training_tokens", size.training_tokens},
                          {"held_out_tokens", size.held_out_tokens}})
              << '\n';
    return;
  }
  std::cout << formatted("Made {}: {} weights, to be trained on {} tokens in {} rounds.\n", arguments.subject,
                         with_commas(status.parameters), with_commas(status.target_tokens), status.rounds)
            << formatted("The text has {} tokens to train on, which volunteers can read, and {} held out.\n",
                         with_commas(size.training_tokens), with_commas(size.held_out_tokens))
            << "Next: lullwork rehearse trains it on this PC, and lullwork serve opens it to volunteers.\n";
}

}  // namespace

void add_init_command(CommandLine& line) {
  line.add(
      "init", "Make a project", "init poems --data poems/ --model tiny --volunteers 8", init_command,
      [](CommandOptions& command, Arguments& arguments) {
        command.text("DIR", arguments.subject, "The new project folder").required();
        command.texts("--data PATH", arguments.data, "Files and folders to train on").required();
        command.texts("--holdout PATH", arguments.held_out, "Data to measure on");
        command.text("--model", arguments.preset, "nano, tiny, small, base or medium");
        for (const std::string key : {"method", "tokens", "volunteers", "seed"}) {
          command.each(
              "--" + key,
              [&arguments, key](const std::string& value) { arguments.settings.push_back(key + "=" + value); }, "");
        }
        command.each("--set KEY=VALUE", [&](const std::string& value) { arguments.settings.push_back(value); }, "");
      });
}

}  // namespace lullwork
