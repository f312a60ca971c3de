#version 460
// This shader computes the gradients of mix_rows.comp. A workgroup takes one chosen expert of one token.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint width; uint each;)
INPUT(0, sorted)
INDEX_INPUT(1, places)
INPUT(2, gates)
INPUT(3, given)
OUTPUT(4, sorted_gradient)
OUTPUT(5, gates_gradient)

void main() {
  const uint first = load_places(GROUP) * width;
  float sum = 0;
  FOR_COLUMNS(i, width) {
    const float gradient = load_given((GROUP / each * width) + i);
    store_sorted_gradient(first + i, load_gates(GROUP) * gradient);
    sum += load_sorted(first + i) * gradient;
  }
  sum = group_sum(sum);
  if (THREAD == 0) store_gates_gradient(GROUP, sum);
}
