#version 460
// This shader computes SiLU or GELU, and multiplies the result by `up` if there is one.
#include "common.glsl"
#include "activation.glsl"
PARAMETERS(uint count; uint is_gelu;)
INPUT(0, source)
INPUT(1, up)
OUTPUT(2, target)

void main() {
  FOR_ELEMENTS(i, count) store_target(i, activated(load_source(i), is_gelu != 0).x * (has_up ? load_up(i) : 1));
}
