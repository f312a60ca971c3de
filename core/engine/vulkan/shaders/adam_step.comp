#version 460
// This shader takes one step of AdamW, and refreshes the weights' 16-bit copy.
#include "common.glsl"
PARAMETERS(uint count; float beta1; float beta2; float kept; float rate; float square_scale; float epsilon;)
INPUT(0, gradients)
INPUT(1, factor)
OUTPUT(2, exp_avg)
OUTPUT(3, exp_avg_sq)
OUTPUT(4, weights)
OUTPUT(5, narrow_weights)

void main() {
  const float scale = load_factor(0);
  if (scale < 0) return;
  FOR_ELEMENTS(i, count) {
    const float gradient = scale * load_gradients(i);
    const float mean = (beta1 * load_exp_avg(i)) + ((1 - beta1) * gradient);
    const float square = (beta2 * load_exp_avg_sq(i)) + ((1 - beta2) * gradient * gradient);
    const float weight = (kept * load_weights(i)) - (rate * mean / (sqrt(square * square_scale) + epsilon));
    store_exp_avg(i, mean);
    store_exp_avg_sq(i, square);
    store_weights(i, weight);
    store_narrow_weights(i, weight);
  }
}
