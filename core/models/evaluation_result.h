// Holds how many of a file's questions a model answers correctly, beside its base, with 95% confidence intervals.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace lullwork {

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct EvaluationResult {
  // This names the data, such as "arc.jsonl".
  std::string data;
  // This is "acc" or "acc_norm", as in lm-evaluation-harness, or else the name of a reward's rule.
  std::string metric;
  int64_t questions = 0;
  Estimate model;
  // These two are set together. The gain is the model's accuracy less the base's, on the same questions.
  std::optional<Estimate> base = {};
  std::optional<Estimate> gain = {};
};

// Each list says for every question whether it was answered correctly. The base's may be empty.
EvaluationResult compare_answers(std::string data, std::string metric, const std::vector<bool>& model,
                                 const std::vector<bool>& base);

// These give "61.0% (55.4 to 66.3)" and "+4.0 points (-0.2 to +8.2)".
std::string as_accuracy(const Estimate& accuracy);
std::string as_gain(const Estimate& gain);

Json evaluation_to_json(const EvaluationResult& result);
EvaluationResult evaluation_from_json(const Json& json);

}  // namespace lullwork
