#version 460
// This shader dequantises NF4: each weight is one of sixteen levels times the scale of its block of 32. See
// core/tensors/codecs/nf4.h.
#include "common.glsl"
PARAMETERS(uint count; float levels[16];)
INPUT(0, scales)
INDEX_INPUT(1, codes)
OUTPUT(2, target)

// Shared memory serves a different index to each thread faster than the parameters do.
shared float shared_levels[16];

void main() {
  if (THREAD == 0) {
    [[unroll]] for (uint i = 0; i < 16; ++i) shared_levels[i] = levels[i];
  }
  barrier();
  FOR_ELEMENTS(i, count) {
    const uint code = (load_codes(i / 8) >> (4 * (i % 8))) & 15;
    store_target(i, load_scales(i / 32) * shared_levels[code]);
  }
}
