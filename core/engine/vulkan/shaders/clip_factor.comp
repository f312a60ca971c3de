#version 460
// This shader computes the one factor that unscales and clips all the gradients. It is -1 if the step is to be skipped.
#include "common.glsl"
PARAMETERS(float limit; float unscale; uint skips_overflow;)
INPUT(0, summed_squares)
OUTPUT(1, factor)

void main() {
  const float squares = load_summed_squares(0);
  const float clipped = unscale * min(limit / ((unscale * sqrt(squares)) + 1e-6), 1);
  if (THREAD == 0) store_factor(0, skips_overflow != 0 && !is_finite(squares) ? -1 : clipped);
}
