// These are the optimisers' fused kernels. Every tensor has the shape of the weights, and a row is one row of a weight.
#pragma once

#include "core/engine/backend/operands.h"
#include "core/tensors/simd/lanes.h"

namespace lullwork {

// Each kernel reads `factor` from the device's memory, so that the host need not wait for it. The factor multiplies the
// gradient, and a negative one skips the step.

// This kernel takes one step of AdamW, and refreshes the weights' 16-bit copy.
template <class Scalar>
struct AdamStep {
  const float* gradient;
  const float* factor;
  float* exp_avg;
  float* exp_avg_sq;
  float* weight;
  Scalar* cast;  // It is null where the fp32 weight itself serves.
  int64_t width;
  AdamRates rates;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const float scale = *factor;
    if (scale < 0) return;
    const int64_t offset = row * width;
    lanes.each(width, [&](int64_t column) {
      const int64_t i = offset + column;
      const float scaled_gradient = scale * gradient[i];
      const float new_avg = (rates.beta1 * exp_avg[i]) + ((1 - rates.beta1) * scaled_gradient);
      const float new_avg_sq = (rates.beta2 * exp_avg_sq[i]) + ((1 - rates.beta2) * scaled_gradient * scaled_gradient);
      const float update = rates.rate * new_avg / (sqrtf(new_avg_sq * rates.square_scale) + adam_epsilon);
      weight[i] = (rates.kept * weight[i]) - update;
      exp_avg[i] = new_avg;
      exp_avg_sq[i] = new_avg_sq;
    });
    if (cast != nullptr)
      lanes.each(width, [&](int64_t i) { cast[offset + i] = static_cast<Scalar>(weight[offset + i]); });
  }
};

// This kernel updates Muon's momentum, and overwrites the gradient with the Nesterov direction.
struct MuonDirection {
  float* gradient;
  const float* factor;
  float* momentum;
  float* squares;  // (rows): the sum of the squares of each row of the direction
  int64_t width;
  float beta;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const float scale = *factor;
    if (scale < 0) return;
    float* const direction = gradient + (row * width);
    float* const velocity = momentum + (row * width);
    lanes.each(width, [&](int64_t i) {
      const float scaled_gradient = scale * direction[i];
      const float new_velocity = (beta * velocity[i]) + scaled_gradient;
      velocity[i] = new_velocity;
      direction[i] = scaled_gradient + (beta * new_velocity);
    });
    const float sum_of_squares = lanes.sum(width, [&](int64_t i) { return direction[i] * direction[i]; });
    if (lanes.is_first()) squares[row] = sum_of_squares;
  }
};

// This kernel moves the weights along the orthogonalised direction, and refreshes their 16-bit copy.
template <class Scalar>
struct MuonStep {
  const Scalar* direction;
  const float* factor;
  float* weight;
  Scalar* cast;  // It is null where the fp32 weight itself serves.
  int64_t width;
  float kept;
  float rate;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    if (*factor < 0) return;
    const int64_t offset = row * width;
    float* const row_weights = weight + offset;
    lanes.each(width, [&](int64_t i) {
      row_weights[i] = (kept * row_weights[i]) - (rate * static_cast<float>(direction[offset + i]));
    });
    if (cast != nullptr) lanes.each(width, [&](int64_t i) { cast[offset + i] = static_cast<Scalar>(row_weights[i]); });
  }
};

}  // namespace lullwork
