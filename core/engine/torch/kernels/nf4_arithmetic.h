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
template <class Number>
struct WidenNf4 {
  static constexpr int64_t run = 64 * nf4_block;

  const uint16_t* scales;  // (blocks), as the bits of bf16
  const uint8_t* codes;
  Number* weights;
  int64_t count;

  template <class Lanes>
  LULLWORK_ARITHMETIC void operator()(Lanes lanes, int64_t row) const {
    const int64_t first = row * run;
    const int64_t length = count - first < run ? count - first : run;
    const int64_t whole_blocks = length / nf4_block;
    const uint16_t* const own_scales = scales + (first / nf4_block);
    const uint8_t* const own_codes = codes + (first / 2);
    Number* const own = weights + first;
    const auto widened = [&](int64_t block, uint32_t code) {
      return static_cast<Number>(nf4_level_of(code) * same_bits<float>(uint32_t{own_scales[block]} << 16));
    };
    lanes.each_in_groups(whole_blocks, nf4_block / 2, [&](int64_t block, int64_t pair) {
      const int64_t byte = (block * (nf4_block / 2)) + pair;
      const uint32_t both = own_codes[byte];
      const Number earlier = widened(block, both);
      const Number later = widened(block, both >> 4);
      own[2 * byte] = earlier;
      own[(2 * byte) + 1] = later;
    });
    // The tensor may end within its last block.
    lanes.each(length % nf4_block, [&](int64_t rest) {
      const int64_t i = (whole_blocks * nf4_block) + rest;
      own[i] = widened(whole_blocks, uint32_t{own_codes[i / 2]} >> (4 * (i % 2)));
    });
  }
};

}  // namespace lullwork
