#include "core/methods/evolve/search_problem.h"

namespace lullwork {

Progress SearchProblem::progress(const EvolveState& state, bool finished) const {
  return {state.generation, state.generations, state.generation * generation_tokens(),
          state.generations * generation_tokens(), finished};
}

ModelRef SearchProblem::model_of(const Genes& genes) const {
  ModelRef model = whole_model(config.model, config.parentage.base.weights);
  model.blend = blend_of(config.parentage, options, config.seed, genes);
  return model;
}

EvaluateJob SearchProblem::scoring_job(const Genes& genes) const {
  EvaluateJob job{model_of(genes)};
  append_rows(job.rows, config.training, 0, options.rows);
  return job;
}

}  // namespace lullwork
