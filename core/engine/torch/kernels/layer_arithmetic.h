// These are the fused kernels of the forward and backward pass. Each runs on a CPU and on a GPU, as
// core/tensors/simd/lanes.h explains. `Scalar` is the compute type. In shapes, N counts tokens, C channels, H heads, D
// a head's channels and V the vocabulary.
#pragma once

#include "core/tensors/simd/lanes.h"

namespace lullwork {

// This kernel adds a branch to the residual stream, and applies RMSNorm or LayerNorm to the sum. A row is a token.
template <class Number>
struct NormForward {
  const float* stream;
  const Number* branch;  // (N, C), or null, in which case `sum` is the stream itself
  const float* weight;
  const float* bias;  // (C), or null for RMSNorm
  float* sum;
  Number* normed;
  float* inverse_deviations;
  int64_t width;
  float epsilon;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const int64_t first = row * width;
    const auto count = static_cast<float>(width);
    float* const x = sum + first;
    if (branch != nullptr)
      lanes.each(width, [&](int64_t i) { x[i] = stream[first + i] + static_cast<float>(branch[first + i]); });
    const float mean = bias == nullptr ? 0 : lanes.sum(width, [&](int64_t i) { return x[i]; }) / count;
    const float squares = lanes.sum(width, [&](int64_t i) { return (x[i] - mean) * (x[i] - mean); });
    const float inverse = 1 / sqrtf((squares / count) + epsilon);
    if (lanes.is_first()) inverse_deviations[row] = inverse;
    const auto scaled = [&](int64_t i) { return (x[i] - mean) * inverse * weight[i]; };
    if (bias == nullptr) {
      lanes.each(width, [&](int64_t i) { normed[first + i] = static_cast<Number>(scaled(i)); });
    } else {
      lanes.each(width, [&](int64_t i) { normed[first + i] = static_cast<Number>(scaled(i) + bias[i]); });
    }
  }
};

// With x_hat = (x - mean) * rstd and dx_hat = dy * weight, the gradient of a norm's input is
// dx = (dx_hat - mean(dx_hat) - x_hat * mean(dx_hat * x_hat)) * rstd. RMSNorm leaves out mean(dx_hat).
// A row is a group of tokens with a partial weight gradient of its own, so that no two rows write to one place.
template <class Number>
struct NormBackward {
  static constexpr int64_t run = 8;

  const float* sum;
  const float* weight;
  const float* inverse_deviations;
  const Number* normed_gradient;
  const float* sum_gradient;  // (N, C), or null. It may alias `stream_gradient`.
  float* stream_gradient;
  Number* branch_gradient;  // (N, C), or null where the stream's gradient serves
  float* weight_parts;      // (rows, C), or null if the weight is frozen
  int64_t tokens;
  int64_t width;
  bool is_layer_norm;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    float* const part = weight_parts == nullptr ? nullptr : weight_parts + (row * width);
    if (part != nullptr) lanes.each(width, [&](int64_t i) { part[i] = 0; });
    for (int64_t token = row * run; token < tokens && token < (row + 1) * run; ++token) one_token(lanes, token, part);
  }

  template <class Lanes>
  LULLWORK_ARITHMETIC void one_token(Lanes lanes, int64_t token, float* part) const {
    const int64_t first = token * width;
    const auto average = [&](auto term) { return lanes.sum(width, term) / static_cast<float>(width); };
    const float* const x = sum + first;
    const float inverse = inverse_deviations[token];
    const float mean = is_layer_norm ? average([&](int64_t i) { return x[i]; }) : 0;
    const auto unit = [&](int64_t i) { return (x[i] - mean) * inverse; };
    const auto given = [&](int64_t i) { return static_cast<float>(normed_gradient[first + i]); };
    const auto weighted = [&](int64_t i) { return given(i) * weight[i]; };
    const float shift = is_layer_norm ? average(weighted) : 0;
    const float along = average([&](int64_t i) { return weighted(i) * unit(i); });
    if (part != nullptr) lanes.each(width, [&](int64_t i) { part[i] += given(i) * unit(i); });

    float* const result = stream_gradient + first;
    const auto through_norm = [&](int64_t i) { return (weighted(i) - shift - (unit(i) * along)) * inverse; };
    if (sum_gradient == nullptr) {
      lanes.each(width, [&](int64_t i) { result[i] = through_norm(i); });
    } else {
      lanes.each(width, [&](int64_t i) { result[i] = through_norm(i) + sum_gradient[first + i]; });
    }
    if (branch_gradient != nullptr)
      lanes.each(width, [&](int64_t i) { branch_gradient[first + i] = static_cast<Number>(result[i]); });
  }
};

// This kernel applies RoPE in place, with channel i paired with channel i + D/2. Its backward pass is the opposite
// rotation, which a `direction` of -1 gives. A row is a token.
template <class Number>
struct Rotate {
  Number* channels;
  const float* cosines;  // (context, D/2)
  const float* sines;
  const int32_t* positions;
  int64_t heads;
  int64_t pairs;
  float direction;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const int64_t angles = positions[row] * pairs;
    lanes.each_in_groups(heads, pairs, [&](int64_t head, int64_t pair) {
      const int64_t i = (((row * heads) + head) * 2 * pairs) + pair;
      const float cosine = cosines[angles + pair];
      const float sine = direction * sines[angles + pair];
      const auto low = static_cast<float>(channels[i]);
      const auto high = static_cast<float>(channels[i + pairs]);
      channels[i] = static_cast<Number>((low * cosine) - (high * sine));
      channels[i + pairs] = static_cast<Number>((high * cosine) + (low * sine));
    });
  }
};

LULLWORK_ARITHMETIC float logistic(float value) { return 1 / (1 + bounded_exp(-value)); }

// This kernel computes silu(gate) x up. All three tensors are (N, width), and a row is a token.
template <class Number>
struct SwigluForward {
  const Number* gate;
  const Number* up;
  Number* output;
  int64_t width;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    lanes.each(width, [&](int64_t column) {
      const int64_t i = (row * width) + column;
      const auto value = static_cast<float>(gate[i]);
      output[i] = static_cast<Number>(value * logistic(value) * static_cast<float>(up[i]));
    });
  }
};

// This kernel overwrites `gate` and `up` with their gradients.
template <class Number>
struct SwigluBackward {
  const Number* output_gradient;
  Number* gate;
  Number* up;
  int64_t width;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    lanes.each(width, [&](int64_t column) {
      const int64_t i = (row * width) + column;
      const auto value = static_cast<float>(gate[i]);
      const float open = logistic(value);
      const float passed = static_cast<float>(output_gradient[i]) * open;
      gate[i] = static_cast<Number>(passed * static_cast<float>(up[i]) * (1 + (value * (1 - open))));
      up[i] = static_cast<Number>(passed * value);
    });
  }
};

// This kernel computes each token's loss, and overwrites the logits with their gradient, which is scale x (softmax -
// one_hot). A row is a token.
template <class Number>
struct CrossEntropy {
  Number* logits;
  const int32_t* targets;
  float* losses;
  int64_t vocabulary;
  float scale;  // If it is zero, no gradient is computed.

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    Number* const own = logits + (row * vocabulary);
    const int32_t target = targets[row];
    const auto logit = [&](int64_t i) { return static_cast<float>(own[i]); };
    const float wanted = logit(target);
    const float peak = lanes.largest(vocabulary, logit);
    const float total = lanes.sum(vocabulary, [&](int64_t i) { return bounded_exp(logit(i) - peak); });
    if (lanes.is_first()) losses[row] = logf(total) + (peak - wanted);
    if (scale == 0) return;
    const float share = scale / total;
    lanes.each(vocabulary, [&](int64_t i) {
      // The index is compared in 32 bits, which vectors of every width support.
      const float truth = static_cast<int32_t>(i) == target ? scale : 0.0F;
      own[i] = static_cast<Number>((bounded_exp(logit(i) - peak) * share) - truth);
    });
  }
};

}  // namespace lullwork
