// These are the fused kernels of text generation. Each runs on a CPU and on a GPU, as core/tensors/simd/lanes.h
// explains. operands.h describes their tensors.
#pragma once

#include "core/tensors/simd/gumbel.h"

namespace lullwork {

// A row is one head of one token.
template <class Scalar>
struct AttendToCache {
  const Scalar* queries;
  const Scalar* keys;
  const Scalar* values;
  const int32_t* spans;
  Scalar* output;
  float* scores;  // (N x H, longest), which is scratch memory
  float* sums;    // (N x H, D), which is scratch memory too
  int64_t heads;
  int64_t key_heads;
  int64_t width;
  int64_t longest;
  float scale;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const int32_t* const span = spans + (4 * (row / heads));
    const int64_t count = span[1] + span[3];
    const int64_t key_head = row % heads / (heads / key_heads);
    const auto offset_of = [&](int64_t j) {
      return (((j < span[1] ? span[0] + j : span[2] + j - span[1]) * key_heads) + key_head) * width;
    };
    const Scalar* const query = queries + (row * width);
    float* const weights = scores + (row * longest);
    lanes.each_with_own_sum(count, [&](int64_t j) {
      const Scalar* const key = keys + offset_of(j);
      weights[j] = scale * lanes.own_sum(width, [&](int64_t i) {
        return static_cast<float>(query[i]) * static_cast<float>(key[i]);
      });
    });
    const float peak = lanes.largest(count, [&](int64_t j) { return weights[j]; });
    lanes.each(count, [&](int64_t j) { weights[j] = bounded_exp(weights[j] - peak); });
    // Every lane waits here, and may then read the weights that the others have written.
    const float total = lanes.sum(count, [&](int64_t j) { return weights[j]; });

    float* const sum = sums + (row * width);
    lanes.each(width, [&](int64_t i) { sum[i] = 0; });
    for (int64_t j = 0; j < count; j += 4) {
      // Four values at a time spare three quarters of the stores. Those past the end count with a weight of zero.
      const auto value_at = [&](int64_t k) { return values + offset_of(j + k < count ? j + k : j); };
      const auto weight_at = [&](int64_t k) { return j + k < count ? weights[j + k] : 0.0F; };
      const Scalar* const v0 = value_at(0);
      const Scalar* const v1 = value_at(1);
      const Scalar* const v2 = value_at(2);
      const Scalar* const v3 = value_at(3);
      lanes.each(width, [&, w0 = weight_at(0), w1 = weight_at(1), w2 = weight_at(2), w3 = weight_at(3)](int64_t i) {
        sum[i] += (w0 * static_cast<float>(v0[i])) + (w1 * static_cast<float>(v1[i])) +
                  (w2 * static_cast<float>(v2[i])) + (w3 * static_cast<float>(v3[i]));
      });
    }
    lanes.each(width, [&](int64_t i) { output[(row * width) + i] = static_cast<Scalar>(sum[i] / total); });
  }
};

// A row is a token.
struct SampleToken {
  float* logits;
  const int32_t* keys;
  const int32_t* claimed;
  int32_t* tokens;
  float* figures;
  int64_t vocabulary;
  float temperature;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    float* const scores = logits + (row * vocabulary);
    const auto key_low = static_cast<uint32_t>(keys[2 * row]);
    const auto key_high = static_cast<uint32_t>(keys[(2 * row) + 1]);
    const auto noise = [&](int64_t i) {
      return temperature * gumbel_noise(uniform_for_token(key_low, key_high, static_cast<uint32_t>(i)));
    };
    const float inverse = temperature > 0 ? 1 / temperature : 1;
    const float peak = lanes.largest(vocabulary, [&](int64_t i) { return scores[i]; });
    const float total = lanes.sum(vocabulary, [&](int64_t i) { return bounded_exp((scores[i] - peak) * inverse); });
    if (temperature > 0) lanes.each(vocabulary, [&](int64_t i) { scores[i] += noise(i); });
    const float best = lanes.largest(vocabulary, [&](int64_t i) { return scores[i]; });
    // A column's number is exact in fp32, and the largest of the negated ones is the first.
    const auto last = static_cast<float>(vocabulary - 1);
    const float first = -lanes.largest(vocabulary, [&](int64_t i) {
      return -(scores[i] == best ? static_cast<float>(static_cast<int32_t>(i)) : last);
    });
    if (!lanes.is_first()) return;
    tokens[row] = static_cast<int32_t>(first);
    const int32_t token = claimed != nullptr ? claimed[row] : tokens[row];
    figures[3 * row] = best - scores[token];
    figures[(3 * row) + 1] = ((scores[token] - noise(token) - peak) * inverse) - logf(total);
    figures[(3 * row) + 2] = peak + (logf(total) / inverse);
  }
};

}  // namespace lullwork
