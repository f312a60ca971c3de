// Takes rows through one pipeline stage of a model, a micro-batch at a time.
#pragma once

#include "core/architecture/memory_plan.h"
#include "core/engine/model/micro_batch.h"

namespace lullwork {

// The input and the output's gradient are (B x T, C). Each is null where the stage has none.
struct StagePass {
  Batch rows;
  bool backward = true;
  const Tensor* input = nullptr;
  const Tensor* output_gradient = nullptr;

  bool ends_the_model() const { return backward && output_gradient == nullptr; }
};

struct StageResult {
  double summed_loss = 0;
  // After a forward pass this is the output. After a backward pass it is the input's gradient, if there is an input.
  std::vector<float> stream;
};

struct StageContext {
  Backend& backend;
  const Decoder& decoder;
  const ModelShape& shape;
  MemoryPlan plan;
  int64_t max_logits = 0;
  // The weights' gradients come out this many times too large.
  double loss_scale = 1;
};

StageResult run_stage_pass(const StageContext& stage, const StagePass& pass,
                           const std::function<void()>& between_micro_batches);

}  // namespace lullwork
