// These are the fused kernels of the forward and backward pass. Each runs on a CPU and on a GPU, as
// core/tensors/simd/lanes.h explains. `Scalar` is the compute type. In shapes, N counts tokens, C channels, H heads, D
// a head's channels and V the vocabulary.
#pragma once

#include "core/tensors/simd/lanes.h"

namespace lullwork {

// This kernel adds a branch to the residual stream, and applies RMSNorm or LayerNorm to the sum. A row is a token.
template <class Scalar>
struct NormForward {
  const float* stream;        // (N, C)
  const Scalar* branch;       // (N, C), or null, in which case `sum` is the stream itself
  const float* weight;        // (C)
  const float* bias;          // (C), or null for RMSNorm
  float* sum;                 // (N, C)
  Scalar* normed;             // (N, C)
  float* inverse_deviations;  // (N): each token's rstd, which is 1 / sqrt(variance + epsilon)
  int64_t width;
  float epsilon;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const int64_t offset = row * width;
    const auto count = static_cast<float>(width);
    float* const x = sum + offset;
    if (branch != nullptr)
      lanes.each(width, [&](int64_t i) { x[i] = stream[offset + i] + static_cast<float>(branch[offset + i]); });
    const float mean = bias == nullptr ? 0 : lanes.sum(width, [&](int64_t i) { return x[i]; }) / count;
    const float sum_of_squares = lanes.sum(width, [&](int64_t i) { return (x[i] - mean) * (x[i] - mean); });
    const float rstd = 1 / sqrtf((sum_of_squares / count) + epsilon);
    if (lanes.is_first()) inverse_deviations[row] = rstd;
    const auto scaled = [&](int64_t i) { return (x[i] - mean) * rstd * weight[i]; };
    if (bias == nullptr) {
      lanes.each(width, [&](int64_t i) { normed[offset + i] = static_cast<Scalar>(scaled(i)); });
    } else {
      lanes.each(width, [&](int64_t i) { normed[offset + i] = static_cast<Scalar>(scaled(i) + bias[i]); });
    }
  }
};

// With x_hat = (x - mean) * rstd and dx_hat = dy * weight, the gradient of a norm's input is
// dx = (dx_hat - mean(dx_hat) - x_hat * mean(dx_hat * x_hat)) * rstd. RMSNorm leaves out mean(dx_hat).
// A row is a group of tokens with a partial weight gradient of its own, so that no two rows write to one place.
template <class Scalar>
struct NormBackward {
  static constexpr int64_t tokens_per_row = 8;

  const float* sum;                 // (N, C)
  const float* weight;              // (C)
  const float* inverse_deviations;  // (N)
  const Scalar* normed_gradient;    // (N, C)
  const float* sum_gradient;        // (N, C), or null. It may alias `stream_gradient`.
  float* stream_gradient;           // (N, C)
  Scalar* branch_gradient;          // (N, C), or null where the stream's gradient serves
  float* weight_partials;           // (rows, C), or null if the weight is frozen
  int64_t tokens;
  int64_t width;
  bool is_layer_norm;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    float* const partial = weight_partials == nullptr ? nullptr : weight_partials + (row * width);
    if (partial != nullptr) lanes.each(width, [&](int64_t i) { partial[i] = 0; });
    for (int64_t token = row * tokens_per_row; token < tokens && token < (row + 1) * tokens_per_row; ++token)
      backward_token(lanes, token, partial);
  }

  template <class Lanes>
  LULLWORK_ARITHMETIC void backward_token(Lanes lanes, int64_t token, float* partial) const {
    const int64_t offset = token * width;
    const auto average = [&](auto term) { return lanes.sum(width, term) / static_cast<float>(width); };
    const float* const x = sum + offset;
    const float rstd = inverse_deviations[token];
    const float mean = is_layer_norm ? average([&](int64_t i) { return x[i]; }) : 0;
    const auto x_hat = [&](int64_t i) { return (x[i] - mean) * rstd; };
    const auto dy = [&](int64_t i) { return static_cast<float>(normed_gradient[offset + i]); };
    const auto dx_hat = [&](int64_t i) { return dy(i) * weight[i]; };
    const float mean_dx_hat = is_layer_norm ? average(dx_hat) : 0;
    const float mean_dx_hat_x_hat = average([&](int64_t i) { return dx_hat(i) * x_hat(i); });
    if (partial != nullptr) lanes.each(width, [&](int64_t i) { partial[i] += dy(i) * x_hat(i); });

    float* const dx = stream_gradient + offset;
    const auto norm_gradient = [&](int64_t i) {
      return (dx_hat(i) - mean_dx_hat - (x_hat(i) * mean_dx_hat_x_hat)) * rstd;
    };
    if (sum_gradient == nullptr) {
      lanes.each(width, [&](int64_t i) { dx[i] = norm_gradient(i); });
    } else {
      lanes.each(width, [&](int64_t i) { dx[i] = norm_gradient(i) + sum_gradient[offset + i]; });
    }
    if (branch_gradient != nullptr)
      lanes.each(width, [&](int64_t i) { branch_gradient[offset + i] = static_cast<Scalar>(dx[i]); });
  }
};

// This kernel applies RoPE in place, with channel i paired with channel i + pairs. Its backward pass is the opposite
// rotation, which a `direction` of -1 gives. A row is a token.
template <class Scalar>
struct RopeKernel {
  Scalar* channels;          // (N, H, D)
  const float* cosines;      // (context, pairs)
  const float* sines;        // (context, pairs)
  const int32_t* positions;  // (N)
  int64_t heads;
  int64_t head_width;
  int64_t pairs;
  float direction;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const int64_t table_offset = positions[row] * pairs;
    lanes.each_in_groups(heads, pairs, [&](int64_t head, int64_t pair) {
      const int64_t i = (((row * heads) + head) * head_width) + pair;
      const float cosine = cosines[table_offset + pair];
      const float sine = direction * sines[table_offset + pair];
      const auto x1 = static_cast<float>(channels[i]);
      const auto x2 = static_cast<float>(channels[i + pairs]);
      channels[i] = static_cast<Scalar>((x1 * cosine) - (x2 * sine));
      channels[i + pairs] = static_cast<Scalar>((x2 * cosine) + (x1 * sine));
    });
  }
};

LULLWORK_ARITHMETIC float sigmoid(float value) { return 1 / (1 + bounded_exp(-value)); }

// This kernel computes silu(gate) x up. All three tensors are (N, width), and a row is a token.
template <class Scalar>
struct SwigluForward {
  const Scalar* gate;
  const Scalar* up;
  Scalar* output;
  int64_t width;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    lanes.each(width, [&](int64_t column) {
      const int64_t i = (row * width) + column;
      const auto value = static_cast<float>(gate[i]);
      output[i] = static_cast<Scalar>(value * sigmoid(value) * static_cast<float>(up[i]));
    });
  }
};

// This kernel overwrites `gate` and `up` with their gradients.
template <class Scalar>
struct SwigluBackward {
  const Scalar* output_gradient;
  Scalar* gate;
  Scalar* up;
  int64_t width;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    lanes.each(width, [&](int64_t column) {
      const int64_t i = (row * width) + column;
      const auto value = static_cast<float>(gate[i]);
      const float sigmoid_value = sigmoid(value);
      const float scaled_gradient = static_cast<float>(output_gradient[i]) * sigmoid_value;
      gate[i] = static_cast<Scalar>(scaled_gradient * static_cast<float>(up[i]) * (1 + (value * (1 - sigmoid_value))));
      up[i] = static_cast<Scalar>(scaled_gradient * value);
    });
  }
};

// This kernel computes each token's loss, and overwrites the logits with their gradient, which is
// scale x (softmax - one_hot). A row is a token.
template <class Scalar>
struct CrossEntropy {
  Scalar* logits;          // (N, V)
  const int32_t* targets;  // (N)
  float* losses;           // (N)
  int64_t vocabulary;
  float scale;  // If it is zero, no gradient is computed.

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    Scalar* const row_logits = logits + (row * vocabulary);
    const int32_t target = targets[row];
    const auto logit = [&](int64_t i) { return static_cast<float>(row_logits[i]); };
    const float target_logit = logit(target);
    const float max_logit = lanes.largest(vocabulary, logit);
    const float sum_exp = lanes.sum(vocabulary, [&](int64_t i) { return bounded_exp(logit(i) - max_logit); });
    if (lanes.is_first()) losses[row] = logf(sum_exp) + (max_logit - target_logit);
    if (scale == 0) return;
    const float softmax_scale = scale / sum_exp;
    lanes.each(vocabulary, [&](int64_t i) {
      // The index is compared in 32 bits, which vectors of every width support.
      const float scaled_one_hot = static_cast<int32_t>(i) == target ? scale : 0.0F;
      row_logits[i] = static_cast<Scalar>((bounded_exp(logit(i) - max_logit) * softmax_scale) - scaled_one_hot);
    });
  }
};

}  // namespace lullwork
