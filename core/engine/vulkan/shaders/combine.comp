#version 460
// This shader computes target = first_scale x first + second_scale x second, where an absent tensor counts as zero.
#include "common.glsl"
PARAMETERS(uint count; float first_scale; float second_scale;)
INPUT(0, first)
INPUT(1, second)
OUTPUT(2, target)

void main() {
  FOR_ELEMENTS(i, count) store_target(i, (first_scale * load_first(i)) + (second_scale * load_second(i)));
}
