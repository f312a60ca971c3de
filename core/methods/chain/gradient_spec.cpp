#include "core/methods/chain/gradient_spec.h"

#include "core/architecture/memory_estimates.h"
#include "core/base/error.h"
#include "core/methods/common/sizing.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"

namespace lullwork {
namespace {

class GradientMethod : public ChainMethod {
 public:
  using ChainMethod::ChainMethod;

  // The gradients of small batches have little in common.
  bool deltas_agree() const override { return false; }
};

}  // namespace

std::unique_ptr<Method> GradientSpec::make(MethodConfig config) const {
  config.recipe = round_recipe(config.recipe);
  return std::make_unique<GradientMethod>(std::move(config), reducers());
}

bool GradientSpec::uses_recipe_setting(std::string_view key) const {
  return key != "recipe.steps" && key != "recipe.ramp_steps" && !key.starts_with("recipe.outer_");
}

void GradientSpec::validate(const TrainingSettings& settings) const {
  if (!is_valid_packed_bits(options_.bits)) fail("{}.bits must be 8 or 32.", name());
  if (settings.model.is_mixture())
    fail("The method {} cannot keep a mixture's experts evenly used. Choose mixture or slices.", name());
}

ShardSizing GradientSpec::shard_sizing(const TrainingSettings& settings) const {
  return {settings.tokens, steps_in_shared_shard * settings.recipe.rows_per_step};
}

Recipe GradientSpec::round_recipe(const Recipe& recipe) const {
  Recipe one_step = recipe;
  one_step.steps = 1;
  one_step.ramp_steps = 0;
  return one_step;
}

// For each micro-batch, a stage sends its gradient and two residual streams. It fetches three streams, since its
// backward pass runs forward again.
Workload GradientSpec::workload(const TrainingSettings& settings, int64_t model_bytes) const {
  const ModelShape& model = settings.model;
  Workload workload = MethodSpec::workload(settings, model_bytes);
  workload.partition = largest_by_memory(model, stages_of(model, options_.stages));
  const Layout held = held_layout(model, workload.partition);
  const int64_t stream =
      packed_size({{"stream", {settings.recipe.rows_per_step * model.context, model.width}}}, options_.bits);
  const int64_t streams = stream * (options_.stages - 1) / options_.stages;
  workload.result_bytes = (options_.micro_batches * packed_size(held, options_.bits)) + (2 * streams);
  workload.update_bytes = (options_.bits == 32 ? packed_size(held, 32) : coded_size(held)) + (3 * streams);
  return workload;
}

ServerCosts GradientSpec::server_costs(const TrainingSettings& settings) const {
  ServerCosts costs = MethodSpec::server_costs(settings);
  // A step also writes AdamW's second moments.
  ++costs.aggregation_snapshots;
  // A micro-batch passes through each stage but the last twice, and each time waits for its turn.
  costs.pauses_in_round = (2 * options_.stages) - 1;
  costs.is_bound_by_link = true;
  return costs;
}

// At 32 bits a step has no coded update. Otherwise it has one for each stage.
int64_t GradientSpec::history_bytes(const TrainingSettings& settings, const WorkloadSizes& sizes,
                                    int64_t least_bytes) const {
  WorkloadSizes stored = sizes;
  stored.update = options_.bits == 32 ? 0 : sizes.update * options_.stages;
  return MethodSpec::history_bytes(settings, stored, least_bytes);
}

}  // namespace lullwork
