#version 460
// A workgroup computes the sum of output x output gradient for one head of one token, which the gradient of the softmax
// needs: (N, H, D) -> (N, H).
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint width;)
INPUT(0, attended)
INPUT(1, given)
OUTPUT(2, deltas)

void main() {
  float sum = 0;
  FOR_COLUMNS(i, width) sum += load_attended((GROUP * width) + i) * load_given((GROUP * width) + i);
  sum = group_sum(sum);
  if (THREAD == 0) store_deltas(GROUP, sum);
}
