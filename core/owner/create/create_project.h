// Makes a new project folder from a draft. The folder appears whole or not at all.
#pragma once

#include "core/owner/create/draft.h"

namespace lullwork {

struct CreatedProject {
  CorpusReport report;
  int64_t training_tokens = 0;
  int64_t held_out_tokens = 0;
  // This plan is made from the whole data, so it may differ a little from the draft's.
  ProjectPlan plan;
  // The draft has been updated with what the whole data and the model's weights have shown.
  Draft draft;
  // This many tokens would have been held out, if an earlier project had not trained the model on them.
  int64_t tokens_trained_before = 0;
  // The note says how the tokenizer was changed to suit the model's weights. It is empty if nothing was changed.
  std::string tokenizer_note;
  // If the data has weights, this says how many times each of its paths will be read.
  std::vector<double> passes = {};
};

// After Stopped or a crash, the same request goes on where this one ended.
CreatedProject create_project(Draft draft, const CreationMonitor& monitor = {});

}  // namespace lullwork
