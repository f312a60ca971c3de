// A model's first weights, and an adapter's effect on them.
#pragma once

#include "core/architecture/model_layout.h"

namespace lullwork {

// Matrices drawn from a normal distribution, norms at one and biases at zero.
TensorSet random_weights(const ModelShape& model, double deviation, uint64_t seed);
// An adapter that changes nothing yet: A is drawn as PEFT draws it, and B is zero.
TensorSet fresh_adapter(const ModelShape& model, uint64_t seed);
// Adds scale x up x down to a projection's matrix.
void add_low_rank(const ModelShape& model, Tensor& matrix, const Tensor& down, const Tensor& up, double scale);
// One of the model's tensors, with the adapter's product added if it has one.
Tensor with_adapter(const ModelShape& model, const std::string& name, Tensor frozen, const TensorMaker& adapter);

}  // namespace lullwork
