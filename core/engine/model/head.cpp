#include "core/engine/model/head.h"

#include <algorithm>
#include <numeric>

#include "core/engine/backend/transfers.h"

namespace lullwork {

void Head::score(Tape& tape, const DeviceTensor& losses, const Variable& hidden, const DeviceTensor& targets,
                 double scale, const LossWeights& weights) const {
  const int64_t tokens = hidden.value.size(0);
  const ElementType compute_type = hidden.value.type();
  // The logits' gradient is written over the logits and feeds two more products, so it needs the compute type.
  const ElementType type = tape.records() ? compute_type : ElementType::f32;
  const int64_t chunk_tokens = std::min(tokens, tokens_per_chunk(type, compute_type));
  DeviceTensor gradient = hidden.is_tracked() ? backend_.allocate(hidden.value.shape(), compute_type) : DeviceTensor();
  {
    const DeviceTensor buffer = backend_.allocate({chunk_tokens, matrix_.outputs()}, type);
    for (int64_t first = 0; first < tokens; first += chunk_tokens) {
      const int64_t count = std::min(chunk_tokens, tokens - first);
      const DeviceTensor input = hidden.value.rows(first, count);
      DeviceTensor logits = buffer.rows(0, count);
      multiply_by(backend_, logits, input, matrix_, {.scale = 1 / weights.temperature});
      backend_.cross_entropy(losses.rows(first, count), logits, targets.rows(first, count), tape.records() ? scale : 0);
      if (weights.of_target) logits = weighted(logits, losses.rows(first, count), first, weights);
      if (tape.records()) add_weight_gradient(backend_, matrix_, input, logits);
      if (gradient.defined()) multiply_back(backend_, gradient.rows(first, count), logits, matrix_);
    }
  }
  tape.backward(hidden.gradient, std::move(gradient));
}

DeviceTensor Head::weighted(const DeviceTensor& gradient, const DeviceTensor& losses, int64_t first_target,
                            const LossWeights& weights) const {
  const int64_t count = losses.count();
  std::vector<float> factors = copy_to_host(backend_, losses).values;
  for (int64_t i = 0; i < count; ++i)
    factors[i] = weights.of_target(first_target + i, factors[i]) / static_cast<float>(weights.temperature);
  std::vector<int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  DeviceTensor result = backend_.allocate(gradient.shape(), gradient.type());
  backend_.mix_rows(result, gradient, upload_indices(backend_, rows).view({count, 1}),
                    upload_values(backend_, {count, 1}, factors));
  return result;
}

DeviceTensor Head::logits(const DeviceTensor& hidden) const {
  DeviceTensor result = backend_.allocate({hidden.size(0), matrix_.outputs()}, ElementType::f32);
  multiply_by(backend_, result, hidden, matrix_);
  return result;
}

int64_t Head::tokens_per_chunk(ElementType type, ElementType compute_type) const {
  return std::max<int64_t>(1, max_logits_ * size_of(compute_type) / size_of(type) / matrix_.outputs());
}

}  // namespace lullwork
