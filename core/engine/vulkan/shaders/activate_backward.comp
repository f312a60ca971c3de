#version 460
// This shader overwrites the inputs of activate.comp with their gradients.
#include "common.glsl"
#include "activation.glsl"
PARAMETERS(uint count; uint is_gelu;)
INPUT(0, given)
OUTPUT(1, source)
OUTPUT(2, up)

void main() {
  FOR_ELEMENTS(i, count) {
    const vec2 gradients = load_given(i) * activated(load_source(i), is_gelu != 0);
    store_source(i, gradients.y * (has_up ? load_up(i) : 1));
    store_up(i, gradients.x);
  }
}
