// A GenerateJob continues a prompt, and produces token ids. If the model has a routing, the job also produces the
// weight of each of the prompt's experts, as a score that is named by the expert's index.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

constexpr int64_t max_generated_tokens = 100'000;

struct GenerateJob {
  static constexpr const char* kind = "generate";
  static constexpr RunBy run_by = RunBy::owner;

  ModelRef model;
  std::vector<uint32_t> prompt;
  int64_t max_tokens = 0;
  // A temperature of zero always takes the likeliest token.
  double temperature = 0;
  int64_t seed = 0;
  // Each of these tokens ends the text, and is left out of it.
  std::vector<uint32_t> stop;
  // Each token is drawn from the fewest likeliest tokens that have this much of the probability between them.
  double top_p = 1;

  Json to_json() const;
  static GenerateJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model); }
  bool operator==(const GenerateJob&) const = default;
};

}  // namespace lullwork
