// Finds how many of a file's questions a model answers correctly, beside the model that it started from.
#pragma once

#include "core/models/evaluation_result.h"
#include "core/owner/models/model_runner.h"

namespace lullwork {

struct BenchmarkRequest {
  ModelChoice model;
  // This names the model to compare with. A project is otherwise compared with its own round 0.
  std::string base;
  bool omits_base = false;
  // Each of these paths is a test of its own: of multiple-choice questions, or of prompts with reference answers.
  std::vector<Path> choices;
  std::vector<Path> prompts;
  ReadOptions read_options = {};
  // Only the first questions of each test are asked.
  int64_t limit = INT64_MAX;
  // If true, a multiple-choice question is a user's message. A prompt always is one.
  bool as_chat = false;
  // The defaults of these two are a project's own, or else follow from the reference answers.
  Overrides reward = {};
  std::optional<int64_t> max_tokens = {};
};

struct BenchmarkResults {
  std::vector<EvaluationResult> results;
  // These sentences say what was dropped from the data, and what else bears on the results.
  std::string notes;
};

// If the model is a project's, its model card will report the results.
BenchmarkResults run_benchmarks(const BenchmarkRequest& request, const TrainerOptions& trainer,
                                const CreationMonitor& monitor);

}  // namespace lullwork
