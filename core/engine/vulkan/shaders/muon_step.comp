#version 460
// This shader moves the weights along Muon's orthogonalised direction, and refreshes their 16-bit copy.
#include "common.glsl"
PARAMETERS(uint count; float kept; float rate;)
INPUT(0, direction)
INPUT(1, factor)
OUTPUT(2, weights)
OUTPUT(3, narrow_weights)

void main() {
  if (load_factor(0) < 0) return;
  FOR_ELEMENTS(i, count) {
    const float weight = (kept * load_weights(i)) - (rate * load_direction(i));
    store_weights(i, weight);
    store_narrow_weights(i, weight);
  }
}
