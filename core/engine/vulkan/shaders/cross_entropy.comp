#version 460
// A workgroup computes one token's loss from its row of the logits (N, V). Unless `scale` is zero, it overwrites the
// logits with scale x their gradient.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint vocabulary; float scale;)
INDEX_INPUT(0, targets)
OUTPUT(1, logits)
OUTPUT(2, losses)

void main() {
  const uint first = GROUP * vocabulary;
  const uint target = load_targets(GROUP);
  // This is an online softmax: one pass finds the maximum and the sum, by rescaling the sum whenever the maximum rises.
  float own_peak = LOWEST;
  float own_total = 0;
  float wanted = 0;
  FOR_COLUMNS(i, vocabulary) {
    const float logit = load_logits(first + i);
    const float peak = max(own_peak, logit);
    own_total = (own_total * exp(own_peak - peak)) + exp(logit - peak);
    own_peak = peak;
    if (i == target) wanted = logit;
  }
  const float peak = group_max(own_peak);
  const vec4 sums = group_sum(vec4(own_total * exp(own_peak - peak), wanted, 0, 0));
  if (THREAD == 0) store_losses(GROUP, log(sums.x) + (peak - sums.y));
  if (scale == 0) return;
  FOR_COLUMNS(i, vocabulary) {
    const float chance = exp(load_logits(first + i) - peak) / sums.x;
    store_logits(first + i, scale * (i == target ? chance - 1 : chance));
  }
}
