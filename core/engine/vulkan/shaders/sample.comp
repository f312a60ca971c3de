#version 460
// A workgroup draws one token by Gumbel-max. core/tensors/simd/gumbel.h defines the noise.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint vocabulary; float temperature;)
INPUT(0, logits)
INDEX_INPUT(1, keys)
INDEX_INPUT(2, claimed)
INDEX_OUTPUT(3, tokens)
OUTPUT(4, figures)

uint mix_bits(uint bits) {
  bits = (bits ^ (bits >> 16)) * 0x7FEB352Du;
  bits = (bits ^ (bits >> 15)) * 0x846CA68Bu;
  return bits ^ (bits >> 16);
}

float noise(uint token) {
  const uint bits = mix_bits(mix_bits(token + load_keys(2 * GROUP)) ^ load_keys((2 * GROUP) + 1)) >> 1;
  const float v = min((float(bits) + 0.5) / 2147483648.0, uintBitsToFloat(0x3F7FFFFF));
  const float series = v * (1 + (v * (0.5 + (v * ((1.0 / 3) + (v * (0.25 + (v * 0.2))))))));
  return -temperature * log(v < 0.0625 ? series : -log(1 - v));
}

void main() {
  const uint first = GROUP * vocabulary;
  const float inverse = temperature > 0 ? 1 / temperature : 1;
  float own_peak = LOWEST;
  float own_best = LOWEST;
  uint own_column = 0;
  float faults = 0;
  FOR_COLUMNS(i, vocabulary) {
    const float logit = load_logits(first + i);
    if (!is_finite(logit)) faults = 1;
    const float score = logit + noise(i);
    if (score > own_best) own_column = i;
    own_best = max(own_best, score);
    own_peak = max(own_peak, logit);
  }
  const float peak = group_max(own_peak);
  const float best = group_max(own_best);
  // A column's number is exact in fp32, and the largest of the negated ones is the first.
  const uint drawn = uint(-group_max(-float(own_best == best ? own_column : vocabulary - 1)));
  float own_total = 0;
  FOR_COLUMNS(i, vocabulary) own_total += exp((load_logits(first + i) - peak) * inverse);
  const vec4 sums = group_sum(vec4(own_total, faults, 0, 0));
  if (THREAD != 0) return;
  const uint token = has_claimed ? load_claimed(GROUP) : drawn;
  const float logit = load_logits(first + token);
  store_tokens(GROUP, drawn);
  store_figures(3 * GROUP, token == drawn ? 0 : best - (logit + noise(token)));
  store_figures((3 * GROUP) + 1, ((logit - peak) * inverse) - log(sums.x));
  store_figures((3 * GROUP) + 2, sums.y > 0 ? uintBitsToFloat(0x7FC00000) : peak + (log(sums.x) / inverse));
}
