#version 460
// This shader computes the gradients of norm.comp. A workgroup takes a run of tokens, and writes a partial weight
// gradient to its own row of `weight_parts`.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint tokens; uint width; uint run; uint is_layer_norm;)
INPUT(0, sum)
INPUT(1, weight)
INPUT(2, inverse_deviations)
INPUT(3, normed_gradient)
INPUT(4, sum_gradient)
OUTPUT(5, stream_gradient)
OUTPUT(6, branch_gradient)
OUTPUT(7, weight_parts)

void main() {
  for (uint token = GROUP * run; token < min((GROUP + 1) * run, tokens); ++token) {
    const uint first = token * width;
    const float inverse_deviation = load_inverse_deviations(token);
    float mean = 0;
    if (is_layer_norm != 0) {
      FOR_COLUMNS(i, width) mean += load_sum(first + i);
      mean = group_sum(mean) / width;
    }
    // The norm removes the part of the gradient along the normed vector, and LayerNorm also the part common to all.
    vec4 sums = vec4(0);
    FOR_COLUMNS(i, width) {
      const float weighted = load_normed_gradient(first + i) * load_weight(i);
      sums.xy += weighted * vec2((load_sum(first + i) - mean) * inverse_deviation, is_layer_norm);
    }
    sums = group_sum(sums) / width;
    FOR_COLUMNS(i, width) {
      const float given = load_normed_gradient(first + i);
      const float unit = (load_sum(first + i) - mean) * inverse_deviation;
      const float gradient =
          (inverse_deviation * ((given * load_weight(i)) - sums.y - (sums.x * unit))) + load_sum_gradient(first + i);
      store_stream_gradient(first + i, gradient);
      store_branch_gradient(first + i, gradient);
      const uint part = (GROUP * width) + i;
      store_weight_parts(part, (token == GROUP * run ? 0 : load_weight_parts(part)) + (given * unit));
    }
  }
}
