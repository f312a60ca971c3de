// The kernel that fits four levels to each block of a tensor, and gives each weight the code of the nearest.
#pragma once

#include "core/tensors/simd/lanes.h"

namespace lullwork {

// A row is a block.
struct BlockCoder {
  static constexpr int64_t block_size = 512;
  static constexpr int fitting_passes = 8;
  // A sum with a value this large is never subnormal, so a CPU that flushes subnormals reaches the same weights.
  static constexpr float least_magnitude = 0x1p-100F;
  // A run whose weights move this far has diverged.
  static constexpr float most_magnitude = 0x1p100F;
  // What each level of a diverged block is: a NaN.
  static constexpr uint16_t diverged = 0x7FC0;
  // The best levels for a normal distribution, in deviations from its mean.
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
    const float peak = lanes.largest(size, [&](int64_t at) {
      const float magnitude = fabsf(block[at]);
      return magnitude <= most_magnitude ? magnitude : INFINITY;
    });
    float levels[4] = {};
    if (peak >= least_magnitude && peak <= most_magnitude) fit(lanes, block, size, peak, levels);
    for (int code = 0; code < 4; ++code) {
      const uint16_t stored = peak <= most_magnitude ? to_bf16(levels[code]) : diverged;
      if (lanes.is_first()) codebooks[(4 * row) + code] = stored;
      levels[code] = same_bits<float>(uint32_t{stored} << 16);
    }
    write_codes(lanes, block, size, levels, codes + (row * block_size / 4));
  }

 private:
  LULLWORK_ARITHMETIC static uint16_t to_bf16(float value) {
    if (fabsf(value) < least_magnitude) return 0;
    const auto bits = same_bits<uint32_t>(value);
    return static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
  }

  // Lloyd's algorithm. It works on shares of the peak around their mean, where fp32 neither overflows nor cancels.
  template <class Lanes>
  LULLWORK_ARITHMETIC static void fit(Lanes lanes, const float* block, int64_t size, float peak, float* levels) {
    const auto members = static_cast<float>(size);
    const float shrink = 1 / peak;
    const float mean = lanes.sum(size, [&](int64_t at) { return block[at] * shrink; }) / members;
    const auto centred = [&](int64_t at) { return (block[at] * shrink) - mean; };
    const float deviation = sqrtf(lanes.sum(size, [&](int64_t at) { return centred(at) * centred(at); }) / members);
    const float total = lanes.sum(size, centred);
    levels[3] = outer_level * deviation;
    levels[2] = inner_level * deviation;
    levels[1] = -levels[2];
    levels[0] = -levels[3];
    for (int pass = 0; pass < fitting_passes; ++pass) {
      float lower = -INFINITY;
      float sum_above = total;
      float count_above = members;
      for (int code = 0; code < 4; ++code) {
        const bool is_last = code == 3;
        const float upper = is_last ? INFINITY : (levels[code] + levels[code + 1]) / 2;
        const auto value_beyond = [&](int64_t at) { return centred(at) > upper ? centred(at) : 0.0F; };
        const auto one_beyond = [&](int64_t at) { return centred(at) > upper ? 1.0F : 0.0F; };
        const float sum_beyond = is_last ? 0 : lanes.sum(size, value_beyond);
        const float count_beyond = is_last ? 0 : lanes.sum(size, one_beyond);
        if (count_above > count_beyond)
          levels[code] = kept_between((sum_above - sum_beyond) / (count_above - count_beyond), lower, upper);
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
    const auto code = [&](int64_t at) {
      return int{block[at] > low} + int{block[at] > middle} + int{block[at] > high};
    };
    lanes.each(size / 4, [&](int64_t byte) {
      const int64_t at = 4 * byte;
      bytes[byte] = static_cast<uint8_t>(code(at) | (code(at + 1) << 2) | (code(at + 2) << 4) | (code(at + 3) << 6));
    });
    if (size % 4 == 0 || !lanes.is_first()) return;
    int last = 0;
    for (int64_t at = size / 4 * 4; at < size; ++at) last |= code(at) << (2 * (at % 4));
    bytes[size / 4] = static_cast<uint8_t>(last);
  }
};

}  // namespace lullwork
