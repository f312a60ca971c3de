#version 460
// This shader sums the outputs of each token's experts, weighted by their gates if there are any: (N x K, C) -> (N, C).
#include "common.glsl"
PARAMETERS(uint count; uint width; uint each;)
INPUT(0, sorted)
INDEX_INPUT(1, places)
INPUT(2, gates)
OUTPUT(3, target)

void main() {
  FOR_ELEMENTS(i, count) {
    const uint token = i / width;
    float sum = 0;
    for (uint choice = token * each; choice < (token + 1) * each; ++choice)
      sum += (has_gates ? load_gates(choice) : 1) * load_sorted((load_places(choice) * width) + (i % width));
    store_target(i, sum);
  }
}
