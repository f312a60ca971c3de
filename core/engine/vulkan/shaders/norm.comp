#version 460
// This shader adds a branch to the residual stream (N, C), and normalises the sum. A workgroup takes a token.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint width; float epsilon;)
INPUT(0, stream)
INPUT(1, branch)
INPUT(2, weight)
INPUT(3, bias)
OUTPUT(4, sum)
OUTPUT(5, normed)
OUTPUT(6, inverse_deviations)

float summed(uint i) { return load_stream((GROUP * width) + i) + load_branch((GROUP * width) + i); }

void main() {
  // Only LayerNorm, which has a bias, subtracts the mean.
  float mean = 0;
  if (has_bias) {
    FOR_COLUMNS(i, width) mean += summed(i);
    mean = group_sum(mean) / width;
  }
  float squares = 0;
  FOR_COLUMNS(i, width) {
    const float centred = summed(i) - mean;
    squares += centred * centred;
  }
  const float inverse_deviation = inversesqrt((group_sum(squares) / width) + epsilon);
  if (THREAD == 0) store_inverse_deviations(GROUP, inverse_deviation);
  FOR_COLUMNS(i, width) {
    const float value = summed(i);
    store_sum((GROUP * width) + i, value);
    store_normed((GROUP * width) + i, ((value - mean) * inverse_deviation * load_weight(i)) + load_bias(i));
  }
}
