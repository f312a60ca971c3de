// GradientSpec is the base of the methods in which volunteers send gradients, and the owner's optimisers take each
// step.
#pragma once

#include "core/methods/chain/chain_method.h"
#include "core/methods/method_spec.h"

namespace lullwork {

struct GradientOptions {
  // Gradients and activations are sent at this many bits a value.
  int64_t bits = 32;
  // The layers are cut into this many stages, and each step's rows into this many micro-batches.
  int64_t stages = 1;
  int64_t micro_batches = 1;
};

class GradientSpec : public MethodSpec {
 public:
  // The model may be in several parts, and at 32 bits it has no updates.
  MethodTraits traits() const override { return {.round_storage = RoundStorage::snapshots}; }
  std::unique_ptr<Method> make(MethodConfig config) const override;
  bool uses_recipe_setting(std::string_view key) const override;
  void validate(const TrainingSettings& settings) const override;
  ShardSizing shard_sizing(const TrainingSettings& settings) const override;
  Recipe round_recipe(const Recipe& recipe) const override;
  Workload workload(const TrainingSettings& settings, int64_t model_bytes) const override;
  ServerCosts server_costs(const TrainingSettings& settings) const override;
  int64_t history_bytes(const TrainingSettings& settings, const WorkloadSizes& sizes,
                        int64_t least_bytes) const override;

 protected:
  virtual ReducerFactory reducers() const = 0;

  GradientOptions options_;
};

}  // namespace lullwork
