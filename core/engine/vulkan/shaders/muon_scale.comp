#version 460
// This shader divides each matrix by its Frobenius norm.
#include "common.glsl"
PARAMETERS(uint count; uint matrix_size;)
INPUT(0, source)
INPUT(1, summed_squares)
OUTPUT(2, target)

void main() {
  FOR_ELEMENTS(i, count) store_target(i, load_source(i) / (sqrt(load_summed_squares(i / matrix_size)) + 1e-7));
}
