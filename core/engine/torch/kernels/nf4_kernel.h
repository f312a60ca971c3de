// This kernel dequantises NF4 in one pass, with no scratch memory.
#pragma once

#include "core/tensors/codecs/nf4.h"
#include "core/tensors/simd/lanes.h"

namespace lullwork {

// Device code can read a constant scalar of the host, but not a constant array.
template <size_t Code>
constexpr float nf4_level = nf4_levels[Code];

// A tree of selections needs no table in memory, and a CPU can vectorise it.
template <size_t First = 0, uint32_t Count = 16>
LULLWORK_ARITHMETIC float nf4_level_of(uint32_t code) {
  if constexpr (Count == 1) {
    return nf4_level<First>;
  } else {
    const float lower = nf4_level_of<First, Count / 2>(code);
    const float upper = nf4_level_of<First + (Count / 2), Count / 2>(code);
    return (code & (Count / 2)) != 0 ? upper : lower;
  }
}

// A row is a range of consecutive weights.
template <class Scalar>
struct DequantiseNf4 {
  static constexpr int64_t weights_per_row = 64 * nf4_block;

  const uint16_t* scales;  // (blocks), as the bits of bf16
  const uint8_t* codes;    // (count / 2), with the earlier weight in the low four bits
  Scalar* weights;
  int64_t count;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const int64_t offset = row * weights_per_row;
    const int64_t length = count - offset < weights_per_row ? count - offset : weights_per_row;
    const int64_t whole_blocks = length / nf4_block;
    const uint16_t* const row_scales = scales + (offset / nf4_block);
    const uint8_t* const row_codes = codes + (offset / 2);
    Scalar* const row_weights = weights + offset;
    const auto dequantised = [&](int64_t block, uint32_t code) {
      return static_cast<Scalar>(nf4_level_of(code) * reinterpret_bits<float>(uint32_t{row_scales[block]} << 16));
    };
    lanes.each_in_groups(whole_blocks, nf4_block / 2, [&](int64_t block, int64_t pair) {
      const int64_t byte = (block * (nf4_block / 2)) + pair;
      const uint32_t packed = row_codes[byte];
      const Scalar even = dequantised(block, packed);
      const Scalar odd = dequantised(block, packed >> 4);
      row_weights[2 * byte] = even;
      row_weights[(2 * byte) + 1] = odd;
    });
    // The tensor may end within its last block.
    lanes.each(length % nf4_block, [&](int64_t rest) {
      const int64_t i = (whole_blocks * nf4_block) + rest;
      row_weights[i] = dequantised(whole_blocks, uint32_t{row_codes[i / 2]} >> (4 * (i % 2)));
    });
  }
};

}  // namespace lullwork
