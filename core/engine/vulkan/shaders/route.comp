#version 460
// This shader picks the top experts of each token, and gives them gates that sum to 1: (N, E) -> (N, K). A thread takes
// a token.
#include "common.glsl"
PARAMETERS(uint tokens; uint experts; uint each;)
INPUT(0, logits)
OUTPUT(1, probabilities)
INDEX_OUTPUT(2, chosen)
OUTPUT(3, gates)

void route(uint token) {
  const uint first = token * experts;
  float peak = LOWEST;
  for (uint expert = 0; expert < experts; ++expert) peak = max(peak, load_logits(first + expert));
  float total = 0;
  for (uint expert = 0; expert < experts; ++expert) total += exp(load_logits(first + expert) - peak);
  for (uint expert = 0; expert < experts; ++expert)
    store_probabilities(first + expert, exp(load_logits(first + expert) - peak) / total);

  // The mask has one bit for each of up to 64 experts. Even NaN logits must give different experts, or the sort would
  // go wrong.
  uvec2 taken = uvec2(0);
  float chosen_total = 0;
  for (uint k = 0; k < each; ++k) {
    uint best = experts;
    for (uint expert = 0; expert < experts; ++expert) {
      if (((taken[expert / 32] >> (expert % 32)) & 1) != 0) continue;
      if (best == experts || load_logits(first + expert) > load_logits(first + best)) best = expert;
    }
    taken[best / 32] |= 1u << (best % 32);
    store_chosen((token * each) + k, best);
    chosen_total += load_probabilities(first + best);
  }
  for (uint choice = token * each; choice < (token + 1) * each; ++choice)
    store_gates(choice, load_probabilities(first + load_chosen(choice)) / chosen_total);
}

void main() {
  const uint token = (GROUP * THREADS) + THREAD;
  if (token < tokens) route(token);
}
