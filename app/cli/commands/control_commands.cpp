// The commands `pause`, `resume`, `extend`, `finish` and `set` control whether, how and for how long a project trains.
#include <nlohmann/json.hpp>

#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/admin_results.h"
#include "app/cli/output/results.h"
#include "core/base/text/text.h"
#include "core/owner/admin/change_settings.h"
#include "core/protocol/icon.h"

namespace lullwork {
namespace {

struct PauseArguments : ProjectArguments {
  std::string reason;
};

struct ExtendArguments : ProjectArguments {
  std::optional<int64_t> tokens;
};

struct SetArguments : FolderArguments {
  std::vector<std::string> assignments;
  std::string icon;
};

void pause_command(const PauseArguments& arguments) {
  const ProjectControls controls = administer(arguments).pause(arguments.reason);
  print_controls(arguments, controls,
                 controls.state == ProjectState::finished
                     ? "The project is finished. If you extend it, it will wait until you resume it."
                     : "The project is paused. No new units go out, but those under way still earn credit.");
}

void resume_command(const ProjectArguments& arguments) {
  const ProjectControls controls = administer(arguments).resume();
  print_controls(arguments, controls,
                 controls.state == ProjectState::finished
                     ? "The project is finished. To train it further, use lullwork extend."
                     : "The project is resumed. Units go out whenever it is served.");
}

void extend_command(const ExtendArguments& arguments) {
  const ProjectControls controls = administer(arguments).extend(arguments.tokens.value_or(0));
  print_controls(arguments, controls,
                 formatted("The target is now {} tokens in {} rounds, of which {} are done.{}",
                           with_commas(controls.target_tokens), with_commas(controls.rounds),
                           with_commas(controls.round), controls.paused ? " The project is paused." : ""));
}

void finish_command(const ProjectArguments& arguments) {
  const ProjectControls controls = administer(arguments).finish();
  print_controls(
      arguments, controls,
      formatted("The project ends with round {}.{} To train it further, use lullwork extend.",
                with_commas(controls.round),
                controls.state == ProjectState::finished ? "" : " Its server measures the model once more."));
}

void set_command(const SetArguments& arguments) {
  Overrides changes;
  for (const std::string& assignment : arguments.assignments) changes.push_back(parse_assignment(assignment));
  if (changes.empty() && arguments.icon.empty()) fail<UsageError>("Give a SETTING as KEY=VALUE, or --icon.");
  const std::string icon = arguments.icon.empty() || arguments.icon == "none" ? "" : read_icon(arguments.icon);
  Json json = Json::array();
  std::string text;
  for (const auto& [key, before, after, is_live] : change_settings(arguments.folder, changes)) {
    json.push_back({{"key", key}, {"before", before}, {"after", after}, {"live", is_live}});
    text += formatted("{} is now \"{}\", and was \"{}\". {}\n", key, after, before,
                      is_live ? "A running server follows at once." : "This holds from the server's next start.");
  }
  if (!arguments.icon.empty()) {
    change_icon(arguments.folder, icon);
    json.push_back({{"key", "icon"}, {"before", Json()}, {"after", arguments.icon}, {"live", true}});
    text += icon.empty() ? "The project has no icon now.\n" : "The project has its new icon.\n";
  }
  print_table(arguments, json, text);
}

}  // namespace

void add_control_commands(CommandLine& line) {
  line.add("pause", "Stop handing out new units until the project is resumed.", "pause poems --reason 'Back on Monday'",
           pause_command, [](CommandOptions& command, PauseArguments& arguments) {
             declare_project(command, arguments);
             command.text("--reason TEXT", arguments.reason, "Show this reason to volunteers.");
           });
  line.add("resume", "Resume a paused project.", "resume poems", resume_command, declare_project);
  line.add("extend", "Train on more tokens than planned, even after the project has finished.",
           "extend poems --tokens 100M", extend_command, [](CommandOptions& command, ExtendArguments& arguments) {
             declare_project(command, arguments);
             command
                 .count("--tokens N", arguments.tokens, 1, max_project_tokens,
                        "Add this many tokens to the target, as in 100M.")
                 .required();
           });
  line.add("finish", "End a project early, with the rounds that it has.", "finish poems", finish_command,
           declare_project);
  line.add("set", "Change settings of a project, such as its learning rate, even while it trains.",
           "set poems recipe.muon_rate=0.01", set_command, [](CommandOptions& command, SetArguments& arguments) {
             declare_folder(command, arguments);
             command.texts("SETTING", arguments.assignments, "Give each key of project.toml a value, as KEY=VALUE.");
             command.text("--icon FILE", arguments.icon,
                          "Show this PNG file beside the project's name. The word none removes the icon.");
           });
}

}  // namespace lullwork
