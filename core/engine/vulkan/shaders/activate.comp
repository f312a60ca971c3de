#version 460
// This shader computes SwiGLU, or GELU if there is no `up`.
#include "common.glsl"
#include "activation.glsl"
PARAMETERS(uint count;)
INPUT(0, source)
INPUT(1, up)
OUTPUT(2, target)

void main() {
  FOR_ELEMENTS(i, count) store_target(i, activated(load_source(i), !has_up).x * (has_up ? load_up(i) : 1));
}
