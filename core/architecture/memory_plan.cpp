#include "core/architecture/memory_plan.h"

#include <algorithm>

#include "core/architecture/model_layout.h"

namespace lullwork {
namespace {

// A frozen matrix that is stored in fewer bits than the compute type is converted for the moment of each product.
int64_t conversion_bytes(const ModelShape& model, int64_t number_bytes) {
  const int64_t attention = model.heads * model.head_width() * (model.family->qkv_layout() == QkvLayout::fused ? 3 : 1);
  const int64_t up = model.feed_forward * (model.family->feed_forward() == FeedForwardKind::fused_swiglu ? 2 : 1);
  const int64_t largest = model.width * std::max(up, attention);
  const int64_t from_4_bits = model.adapter.quantised_base ? largest : 0;
  const int64_t from_16_bits = std::min(widened_weights, std::max(largest, model.width * model.vocabulary));
  return number_bytes * std::max(from_4_bits, number_bytes == 4 ? from_16_bits : 0);
}

}  // namespace

int64_t pass_bytes(const ModelShape& model, MemoryPlan plan, int64_t number_bytes) {
  const int64_t stream = 4 * model.width;
  // A layer keeps the outputs of two norms, the queries, keys, values and attention output (but no (T, T) matrix of
  // scores), and three activations of the feed-forward block.
  int64_t numbers = (2 * model.width) + (4 * model.heads * model.head_width()) + (3 * model.feed_forward);
  // A mixture keeps the last three once for each chosen expert, with a copy of the expert's input and its fp32 output.
  if (const int64_t chosen = model.mixture.chosen; chosen > 0)
    numbers += ((chosen - 1) * 3 * model.feed_forward) + (chosen * 3 * model.width);
  // Each norm keeps its input in fp32. Some families also normalise the two blocks' outputs.
  const int64_t norms = model.family->tensor_names().attention_output_norm.empty() ? 2 : 4;
  const int64_t layer = (norms * stream) + (number_bytes * numbers);
  // The backward pass also holds the gradients of one layer.
  const int64_t token = plan.recompute ? (model.layers * stream) + (2 * layer) : (model.layers + 1) * layer;
  const int64_t tokens = plan.rows * model.context;
  return (tokens * token) + (number_bytes * std::min(gpu_logits, tokens * model.vocabulary)) +
         conversion_bytes(model, number_bytes);
}

MemoryPlan plan_passes(const ModelShape& model, int64_t max_rows, int64_t number_bytes, int64_t free_bytes) {
  const auto fits = [&](MemoryPlan plan) { return pass_bytes(model, plan, number_bytes) <= free_bytes; };
  MemoryPlan plan{.recompute = !fits({})};
  while (plan.rows < max_rows && fits({plan.rows + 1, plan.recompute})) ++plan.rows;
  return plan;
}

std::optional<MemoryPlan> smaller_plan(MemoryPlan plan) {
  if (plan.rows > 1) return MemoryPlan{plan.rows / 2, plan.recompute};
  if (plan.recompute) return std::nullopt;
  return MemoryPlan{1, true};
}

}  // namespace lullwork
