#version 460
// This shader fits four levels to a block of 512 weights, and gives each weight the code of the nearest, as BlockCoder
// does. A workgroup of 32 threads takes a block, so each thread has 16 weights, whose codes fill one word.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint count; uint passes; float least_magnitude; float most_magnitude; float inner_level; float outer_level;)
INPUT(0, change)
INDEX_OUTPUT(1, codebooks)
INDEX_OUTPUT(2, codes)

const uint EACH = 16;
const uint DIVERGED = 0x7FC0;

float values[EACH];
// These count how many of this thread's values, and of the block's, lie inside the tensor.
uint own;
float members;

vec3 midpoints(vec4 levels) { return (levels.xyz + levels.yzw) / 2; }

// This is Lloyd's algorithm. It works on the values divided by their peak and centred on their mean, where fp32 neither
// overflows nor cancels.
vec4 fitted_levels(float peak) {
  const float shrink = 1 / peak;
  float mean = 0;
  [[unroll]] for (uint i = 0; i < EACH; ++i) mean += values[i] * shrink;
  mean = group_sum(mean) / members;
  float centred[EACH];
  float squares = 0;
  [[unroll]] for (uint i = 0; i < EACH; ++i) {
    centred[i] = i < own ? (values[i] * shrink) - mean : 0;
    squares += centred[i] * centred[i];
  }
  vec4 levels = sqrt(group_sum(squares) / members) * vec4(-outer_level, -inner_level, inner_level, outer_level);
  for (uint pass = 0; pass < passes; ++pass) {
    const vec3 limits = midpoints(levels);
    vec4 sums = vec4(0);
    vec4 counts = vec4(0);
    [[unroll]] for (uint i = 0; i < EACH; ++i) {
      const vec3 beyond = vec3(greaterThan(vec3(centred[i]), limits));
      const vec4 belongs = i < own ? vec4(1, beyond) - vec4(beyond, 0) : vec4(0);
      sums += belongs * centred[i];
      counts += belongs;
    }
    sums = group_sum(sums);
    counts = group_sum(counts);
    const vec4 means = clamp(sums / max(counts, 1), vec4(LOWEST, limits), vec4(limits, -LOWEST));
    levels = mix(levels, means, greaterThan(counts, vec4(0)));
  }
  return (levels + mean) * peak;
}

void main() {
  const uint first = ((GROUP * THREADS) + THREAD) * EACH;
  own = first < count ? min(count - first, EACH) : 0;
  members = min(count - (GROUP * THREADS * EACH), THREADS * EACH);
  float peak = 0;
  [[unroll]] for (uint i = 0; i < EACH; ++i) {
    values[i] = i < own ? load_change(first + i) : 0;
    peak = max(peak, is_finite(values[i]) ? abs(values[i]) : -LOWEST);
  }
  peak = group_max(peak);
  vec4 levels = peak >= least_magnitude && peak <= most_magnitude ? fitted_levels(peak) : vec4(0);
  uvec4 stored;
  [[unroll]] for (uint code = 0; code < 4; ++code) {
    stored[code] = peak > most_magnitude ? DIVERGED : (abs(levels[code]) < least_magnitude ? 0 : to_bf16(levels[code]));
  }
  if (THREAD == 0) {
    store_codebooks(2 * GROUP, stored.x | (stored.y << 16));
    store_codebooks((2 * GROUP) + 1, stored.z | (stored.w << 16));
  }
  const vec3 limits = midpoints(uintBitsToFloat(stored << 16));
  uint word = 0;
  [[unroll]] for (uint i = 0; i < EACH; ++i) {
    const uvec3 beyond = uvec3(greaterThan(vec3(values[i]), limits));
    if (i < own) word |= (beyond.x + beyond.y + beyond.z) << (2 * i);
  }
  store_codes((GROUP * THREADS) + THREAD, word);
}
