// Writes the answers that a crowd has generated as a data set in JSON Lines.
#pragma once

#include <stop_token>

#include "core/owner/project/project_folder.h"

namespace lullwork {

struct AnswerFilter {
  std::optional<double> min_reward;
  // If false, an answer that repeats an earlier answer to the same prompt is left out.
  bool keeps_duplicates = false;
  // If false, a damaged file of answers is an error.
  bool skips_damaged_files = false;
};

// Each answer is counted under the first reason that leaves it out.
struct ExportedAnswers {
  int64_t written = 0;
  int64_t cut_off = 0;
  int64_t empty = 0;
  int64_t below_min_reward = 0;
  int64_t duplicates = 0;
  // This counts files, since nobody can tell how many answers they held.
  int64_t damaged_files = 0;
};

// Writes one conversation for each answer so far, in the order of the prompts. An answer that was cut off at the limit
// is left out, since it would teach a model not to end. The file appears whole or not at all.
ExportedAnswers export_answers(const ProjectFolder& project, const Path& target, const AnswerFilter& filter,
                               const std::stop_token& stop = {});

}  // namespace lullwork
