// Lets a model answer prompts, always with its likeliest token, and marks the answers by a reward.
#pragma once

#include "core/owner/models/model_runner.h"
#include "core/rewards/reward.h"

namespace lullwork {

struct AnswerMarks {
  // This says for each prompt whether the reward's first rule counts its answer as correct.
  std::vector<bool> correct;
  // This many answers reached the limit of tokens, and so count as wrong.
  int64_t cut_off = 0;
};

AnswerMarks mark_answers(ModelRunner& runner, std::vector<Prompt> prompts, Reward& reward, int64_t max_tokens,
                         const ProgressCallback& progress);

}  // namespace lullwork
