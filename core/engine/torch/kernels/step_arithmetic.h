// These are the optimisers' fused kernels. Every tensor has the shape of the weights, and a row is one row of a weight.
#pragma once

#include "core/engine/backend/operands.h"
#include "core/tensors/simd/lanes.h"

namespace lullwork {

// Each kernel reads `factor` from the device's memory, so that the host need not wait for it. The factor multiplies the
// gradient, and a negative one skips the step.

template <class Number>
struct AdamStep {
  const float* gradient;
  const float* factor;
  float* exp_avg;
  float* exp_avg_sq;
  float* weight;
  Number* cast;  // It is null where the fp32 weight itself serves.
  int64_t width;
  AdamRates rates;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const float scale = *factor;
    if (scale < 0) return;
    const int64_t first = row * width;
    lanes.each(width, [&](int64_t column) {
      const int64_t i = first + column;
      const float slope = scale * gradient[i];
      const float new_avg = (rates.beta1 * exp_avg[i]) + ((1 - rates.beta1) * slope);
      const float new_avg_sq = (rates.beta2 * exp_avg_sq[i]) + ((1 - rates.beta2) * slope * slope);
      const float move = rates.rate * new_avg / (sqrtf(new_avg_sq * rates.square_scale) + adam_epsilon);
      weight[i] = (rates.kept * weight[i]) - move;
      exp_avg[i] = new_avg;
      exp_avg_sq[i] = new_avg_sq;
    });
    if (cast != nullptr)
      lanes.each(width, [&](int64_t i) { cast[first + i] = static_cast<Number>(weight[first + i]); });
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
      const float slope = scale * direction[i];
      const float moved = (beta * velocity[i]) + slope;
      velocity[i] = moved;
      direction[i] = slope + (beta * moved);
    });
    const float summed = lanes.sum(width, [&](int64_t i) { return direction[i] * direction[i]; });
    if (lanes.is_first()) squares[row] = summed;
  }
};

template <class Number>
struct MuonStep {
  const Number* direction;
  const float* factor;
  float* weight;
  Number* cast;  // It is null where the fp32 weight itself serves.
  int64_t width;
  float kept;
  float rate;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    if (*factor < 0) return;
    const int64_t first = row * width;
    float* const own = weight + first;
    lanes.each(width, [&](int64_t i) { own[i] = (kept * own[i]) - (rate * static_cast<float>(direction[first + i])); });
    if (cast != nullptr) lanes.each(width, [&](int64_t i) { cast[first + i] = static_cast<Number>(own[i]); });
  }
};

}  // namespace lullwork
