// These are the arguments that choose one of a project's rounds, and one of its experts.
#pragma once

#include "app/cli/command_line.h"
#include "core/base/files/files.h"
#include "core/owner/project/round_choice.h"

namespace lullwork {

struct RoundArguments : CommonArguments {
  std::string round = "best";
  std::optional<int64_t> expert;

  void declare_round(CommandOptions& command);
};

// Says on standard error which round is used, if the best round was chosen and that is not the project's last.
void report_best_round(const Path& folder, const RoundChoice& choice);

}  // namespace lullwork
