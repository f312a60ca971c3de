#version 460
// This shader computes the gradient of the router's logits (N, E), through the gates and from the load-balancing loss.
// A thread takes a token.
#include "common.glsl"
PARAMETERS(uint tokens; uint experts; uint each; float balance;)
INPUT(0, probabilities)
INDEX_INPUT(1, chosen)
INPUT(2, gates)
INPUT(3, gates_gradient)
INPUT(4, last_counts)
OUTPUT(5, logits_gradient)

void main() {
  const uint token = (GROUP * THREADS) + THREAD;
  if (token >= tokens) return;
  float all_counts = 0;
  float mean_count = 0;
  for (uint expert = 0; expert < experts; ++expert) {
    all_counts += load_last_counts(expert);
    mean_count += load_probabilities((token * experts) + expert) * load_last_counts(expert);
  }
  float mean_given = 0;
  for (uint choice = token * each; choice < (token + 1) * each; ++choice)
    mean_given += load_gates(choice) * load_gates_gradient(choice);
  for (uint expert = 0; expert < experts; ++expert) {
    const uint place = (token * experts) + expert;
    float gradient = balance / max(all_counts, 1) * load_probabilities(place) * (load_last_counts(expert) - mean_count);
    for (uint choice = token * each; choice < (token + 1) * each; ++choice) {
      if (load_chosen(choice) == expert) gradient += load_gates(choice) * (load_gates_gradient(choice) - mean_given);
    }
    store_logits_gradient(place, gradient);
  }
}
