// This kernel quantises a tensor to 2 bits. It fits four levels to each block of weights, and gives each weight the
// code of the nearest level.
#pragma once

#include "core/tensors/simd/lanes.h"

namespace lullwork {

// Each row of the kernel is one block.
struct BlockCoder {
  static constexpr int64_t block_size = 512;
  static constexpr int lloyd_iterations = 8;
  // A sum with a value this large is never subnormal, so a CPU that flushes subnormals reaches the same weights.
  static constexpr float least_magnitude = 0x1p-100F;
  // A run whose weights move this far has diverged.
  static constexpr float most_magnitude = 0x1p100F;
  // Every level of a block that has diverged is this bf16 NaN.
  static constexpr uint16_t diverged = 0x7FC0;
  // These are the optimal levels for a normal distribution, in standard deviations from its mean.
  static constexpr float inner_level = 0.4528F;
  static constexpr float outer_level = 1.510F;

  const float* values;
  int64_t count;
  uint16_t* codebooks;  // (blocks, 4), as bf16
  uint8_t* codes;       // four to a byte

  static constexpr int64_t blocks_for(int64_t weights) { return (weights + block_size - 1) / block_size; }
  static constexpr int64_t code_bytes_for(int64_t weights) { return (weights + 3) / 4; }

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const float* const block = values + (row * block_size);
    const int64_t left = count - (row * block_size);
    const int64_t size = left < block_size ? left : block_size;
    const float peak = lanes.largest(size, [&](int64_t i) {
      const float magnitude = fabsf(block[i]);
      return magnitude <= most_magnitude ? magnitude : INFINITY;
    });
    float levels[4] = {};
    if (peak >= least_magnitude && peak <= most_magnitude) fit(lanes, block, size, peak, levels);
    for (int code = 0; code < 4; ++code) {
      const uint16_t stored = peak <= most_magnitude ? to_bf16(levels[code]) : diverged;
      if (lanes.is_first()) codebooks[(4 * row) + code] = stored;
      levels[code] = reinterpret_bits<float>(uint32_t{stored} << 16);
    }
    write_codes(lanes, block, size, levels, codes + (row * block_size / 4));
  }

 private:
  LULLWORK_ARITHMETIC static uint16_t to_bf16(float value) {
    if (fabsf(value) < least_magnitude) return 0;
    const auto bits = reinterpret_bits<uint32_t>(value);
    return static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
  }

  // Fits the levels by Lloyd's algorithm. The values are first divided by the peak and centred on their mean, so that
  // fp32 neither overflows nor cancels.
  template <class Lanes>
  LULLWORK_ARITHMETIC static void fit(Lanes lanes, const float* block, int64_t size, float peak, float* levels) {
    const auto weights = static_cast<float>(size);
    const float inverse_peak = 1 / peak;
    const float mean = lanes.sum(size, [&](int64_t i) { return block[i] * inverse_peak; }) / weights;
    const auto centred = [&](int64_t i) { return (block[i] * inverse_peak) - mean; };
    const float deviation = sqrtf(lanes.sum(size, [&](int64_t i) { return centred(i) * centred(i); }) / weights);
    const float total = lanes.sum(size, centred);
    levels[3] = outer_level * deviation;
    levels[2] = inner_level * deviation;
    levels[1] = -levels[2];
    levels[0] = -levels[3];
    for (int iteration = 0; iteration < lloyd_iterations; ++iteration) {
      float lower = -INFINITY;
      float sum_above = total;
      float count_above = weights;
      for (int code = 0; code < 4; ++code) {
        const bool is_last = code == 3;
        const float upper = is_last ? INFINITY : (levels[code] + levels[code + 1]) / 2;
        const auto value_beyond = [&](int64_t i) { return centred(i) > upper ? centred(i) : 0.0F; };
        const auto one_beyond = [&](int64_t i) { return centred(i) > upper ? 1.0F : 0.0F; };
        const float sum_beyond = is_last ? 0 : lanes.sum(size, value_beyond);
        const float count_beyond = is_last ? 0 : lanes.sum(size, one_beyond);
        if (count_above > count_beyond)
          levels[code] = clamped((sum_above - sum_beyond) / (count_above - count_beyond), lower, upper);
        lower = upper;
        sum_above = sum_beyond;
        count_above = count_beyond;
      }
    }
    for (int code = 0; code < 4; ++code) levels[code] = (levels[code] + mean) * peak;
  }

  template <class Lanes>
  LULLWORK_ARITHMETIC static void write_codes(Lanes lanes, const float* block, int64_t size, const float* levels,
                                              uint8_t* bytes) {
    const float low = (levels[0] + levels[1]) / 2;
    const float middle = (levels[1] + levels[2]) / 2;
    const float high = (levels[2] + levels[3]) / 2;
    const auto code = [&](int64_t i) { return int{block[i] > low} + int{block[i] > middle} + int{block[i] > high}; };
    lanes.each(size / 4, [&](int64_t byte) {
      const int64_t i = 4 * byte;
      bytes[byte] = static_cast<uint8_t>(code(i) | (code(i + 1) << 2) | (code(i + 2) << 4) | (code(i + 3) << 6));
    });
    if (size % 4 == 0 || !lanes.is_first()) return;
    int last = 0;
    for (int64_t i = size / 4 * 4; i < size; ++i) last |= code(i) << (2 * (i % 4));
    bytes[size / 4] = static_cast<uint8_t>(last);
  }
};

}  // namespace lullwork
