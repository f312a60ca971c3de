// Makes a new project folder from a draft. It appears whole or not at all.
#pragma once

#include "core/owner/create/draft.h"

namespace lullwork {

struct CreatedProject {
  CorpusReport report;
  int64_t training_tokens = 0;
  int64_t held_out_tokens = 0;
  // From the whole data, so it may differ a little from the draft's.
  ProjectPlan plan;
  // With what the whole data and the model's weights have shown.
  Draft draft;
  // The tokens that would have been held out, if an earlier project had not trained the model on them.
  int64_t tokens_trained_before = 0;
  // Tells how the tokenizer was changed to suit the model's weights. Empty if it was not.
  std::string tokenizer_note;
};

// After Stopped or a crash, the same request goes on where this one ended.
CreatedProject create_project(Draft draft, const CreationWatch& watch = {});

}  // namespace lullwork
