// A SearchProblem says which model a candidate's genes stand for, how that model is scored, and what scoring costs.
#pragma once

#include "core/methods/evolve/genome.h"
#include "core/methods/evolve/state.h"
#include "core/methods/method.h"

namespace lullwork {

struct SearchProblem {
  MethodConfig config;
  EvolveOptions options;

  int64_t unit_tokens() const { return options.rows * config.model.context; }
  int64_t generation_tokens() const { return options.population * unit_tokens(); }
  int64_t generations_for(int64_t tokens) const { return ((tokens - 1) / generation_tokens()) + 1; }
  Progress progress(const EvolveState& state, bool finished) const;

  ModelRef model_of(const Genes& genes) const;
  // Every candidate is scored on the same rows, so that scores can be compared across generations.
  EvaluateJob scoring_job(const Genes& genes) const;
};

}  // namespace lullwork
