// Takes rows through one stage of a model, by micro-batches.
#pragma once

#include "core/engine/model/micro_batch.h"
#include "core/architecture/memory_plan.h"

namespace lullwork {

// Streams are (tokens, width), and null where there is none.
struct StagePass {
  Batch rows;
  bool backward = true;
  const Tensor* input = nullptr;
  const Tensor* output_gradient = nullptr;

  bool ends_the_model() const { return backward && output_gradient == nullptr; }
};

struct StageResult {
  double summed_loss = 0;
  // Forward, the output. Backward, the gradient of the input, if there is one.
  std::vector<float> stream;
};

struct StageSetting {
  Backend& backend;
  const Decoder& decoder;
  const ModelShape& shape;
  MemoryPlan plan;
  int64_t logits_at_once = 0;
  // The weights' gradients come out this many times too large.
  double loss_scale = 1;
};

StageResult pass_stage(const StageSetting& setting, const StagePass& pass, const std::function<void()>& between);

}  // namespace lullwork
