#include "app/cli/arguments/round_arguments.h"

#include <iostream>

#include "core/owner/project/project_folder.h"
#include "core/tensors/router.h"

namespace lullwork {

void RoundArguments::declare_round(CommandOptions& command) {
  command.text(
      "--round ROUND", round,
      "Use this round of a project: best (on held-out data), last, or a number. Round 0 is the model before training.");
  command.number("--expert N", expert, 1, max_experts,
                 "With a set of experts, use only this one. To see their numbers, run lullwork status.");
}

void report_best_round(const Path& folder, const RoundChoice& choice) {
  if (!std::holds_alternative<BestRound>(choice)) return;
  const ProjectFolder project(folder);
  const int64_t best = project.round_of(choice);
  if (const int64_t last = project.round_of(LastRound{}); best != last) {
    std::cerr << formatted("Using round {}{}, which has the {}. --round last gives round {}.\n", best,
                           best == 0 ? " (the model before any training)" : "",
                           project.data().prompt_records.empty() ? "lowest held-out loss" : "highest held-out accuracy",
                           last);
  }
}

}  // namespace lullwork
