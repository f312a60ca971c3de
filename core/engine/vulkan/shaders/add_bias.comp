#version 460
// This shader adds the bias (C) to each row of the target (N, C).
#include "common.glsl"
PARAMETERS(uint count; uint width;)
INPUT(0, bias)
OUTPUT(1, target)

void main() {
  FOR_ELEMENTS(i, count) store_target(i, load_target(i) + load_bias(i % width));
}
