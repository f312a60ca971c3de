// The commands `pause`, `resume` and `extend` control whether and for how long a project trains.
#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/admin_results.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

struct PauseArguments : ProjectArguments {
  std::string reason;
};

struct ExtendArguments : ProjectArguments {
  std::optional<int64_t> tokens;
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

}  // namespace

void add_control_commands(CommandLine& line) {
  line.add("pause", "Stop handing out new units until the project is resumed.", "pause poems --reason 'Back on Monday'",
           pause_command, [](CommandOptions& command, PauseArguments& arguments) {
             declare_project(command, arguments);
             command.text("--reason TEXT", arguments.reason, "Show this reason to volunteers.");
           });
  line.add("resume", "Resume a paused project.", "resume poems", resume_command, declare_project);
  line.add("extend", "Train on more tokens than planned, even after the project has finished.",
           "extend poems --tokens 1000000", extend_command, [](CommandOptions& command, ExtendArguments& arguments) {
             declare_project(command, arguments);
             command
                 .number("--tokens N", arguments.tokens, 1, max_project_tokens, "Add this many tokens to the target.")
                 .required();
           });
}

}  // namespace lullwork
