// Holds the settings that every method with rollouts has, and chooses their defaults.
#pragma once

#include "core/methods/method_spec.h"

namespace lullwork {

// settings() explains each member.
struct RolloutOptions {
  int64_t samples = 1;
  int64_t max_tokens = 256;
  double temperature = 1;
  double unit_seconds = 60;

  // Each key begins with the method's name.
  std::vector<Setting> settings(const std::string& method, int64_t min_samples, double min_temperature);
  void choose_defaults(const StartingPoint& start);
  // Gives the model a context that fits the prompts together with their answers.
  void fit_context(ModelShape& model, const StartingPoint& start) const;
  void validate(const std::string& method, const ModelShape& model) const;
  // Returns the length that is assumed for an answer until some have been seen.
  double assumed_answer_tokens() const { return std::max(1.0, static_cast<double>(max_tokens) / 2); }
};

}  // namespace lullwork
