#include "app/cli/arguments/model_arguments.h"

#include "app/cli/arguments/draft_arguments.h"
#include "core/owner/project/project_folder.h"
#include "core/tensors/router.h"

namespace lullwork {

void declare_model(CommandOptions& command, ModelArguments& arguments) {
  command.text("MODEL", arguments.model, "Use the model of this project, Hugging Face folder or hub name.").required();
  arguments.declare_round(command);
  command
      .number("--top-k K", arguments.top_k, 1, max_top_k,
              "With a set of experts, mix this many of them for each token.")
      .excludes("--expert");
  declare_chat_template(command, arguments.chat_template);
  arguments.device.declare(command);
}

ModelChoice choose_model(const ModelArguments& arguments) {
  const RoundChoice round = parse_round_choice(arguments.round);
  if (ProjectFolder::is_project(arguments.model)) report_best_round(arguments.model, round);
  return {arguments.model, round, arguments.chat_template, arguments.expert, arguments.top_k};
}

}  // namespace lullwork
