// Gives the seeded noise of Gumbel-max sampling. Adding it to the logits and taking the largest sum draws a token from
// their softmax, and anybody who knows the key can check the draw. The shader sample.comp computes the same numbers.
#pragma once

#include "core/tensors/simd/lanes.h"

namespace lullwork {

LULLWORK_ARITHMETIC uint32_t mix_bits(uint32_t bits) {
  bits = (bits ^ (bits >> 16)) * 0x7FEB352DU;
  bits = (bits ^ (bits >> 15)) * 0x846CA68BU;
  return bits ^ (bits >> 16);
}

// Returns a number in (0, 1) for one token. The key has two halves.
LULLWORK_ARITHMETIC float uniform_for_token(uint32_t key_low, uint32_t key_high, uint32_t token) {
  const auto bits = static_cast<int32_t>(mix_bits(mix_bits(token + key_low) ^ key_high) >> 1);
  return clamped((static_cast<float>(bits) + 0.5F) * 0x1p-31F, 0, 1 - 0x1p-24F);
}

// Returns the logarithm of a positive, normal number to within 1e-6. The C library's logf cannot be vectorised.
LULLWORK_ARITHMETIC float fast_log(float x) {
  constexpr int32_t bits_of_root_half = 0x3F3504F3;
  const int32_t exponent = (reinterpret_bits<int32_t>(x) - bits_of_root_half) >> 23;
  const auto mantissa = reinterpret_bits<float>(reinterpret_bits<int32_t>(x) - (exponent * (1 << 23)));
  const float s = (mantissa - 1) / (mantissa + 1);
  const float square = s * s;
  const float series = 1 + (square * ((1.0F / 3) + (square * ((1.0F / 5) + (square * (1.0F / 7))))));
  return (2 * s * series) + (static_cast<float>(exponent) * 0.693147181F);
}

// Returns -log(-log(1 - v)). A small v gives the largest noise, and 1 - v would lose its digits, so it gets a series.
LULLWORK_ARITHMETIC float gumbel_noise(float v) {
  const float series = v * (1 + (v * (0.5F + (v * ((1.0F / 3) + (v * (0.25F + (v * 0.2F))))))));
  const float direct = -fast_log(1 - v);
  return -fast_log(v < 0.0625F ? series : direct);
}

}  // namespace lullwork
