// Scores multiple-choice questions by the likelihood of each choice, as lm-evaluation-harness does.
#pragma once

#include "core/corpus/records.h"
#include "core/owner/models/model_runner.h"

namespace lullwork {

// Says for each question whether the likeliest choice is the correct one.
struct ChoiceMarks {
  std::vector<bool> by_likelihood;
  // Here each log-likelihood is divided by the number of characters in its choice.
  std::vector<bool> by_normalised_likelihood;
};

// With `as_chat`, each question is a user's message in the model's chat template.
ChoiceMarks mark_choices(ModelRunner& runner, const std::vector<Record>& questions, bool as_chat,
                         const ProgressCallback& progress);

}  // namespace lullwork
