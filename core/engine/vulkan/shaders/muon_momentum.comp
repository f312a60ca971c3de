#version 460
// This shader overwrites the gradients with Muon's Nesterov direction. A workgroup takes a chunk of one matrix, and
// also writes the sum of the chunk's squares.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint matrix_size; uint chunk; float momentum;)
INPUT(0, factor)
OUTPUT(1, gradients)
OUTPUT(2, exp_avg)
OUTPUT(3, squares)

void main() {
  const float scale = load_factor(0);
  if (scale < 0) return;
  const uint chunks = divided_up(matrix_size, chunk);
  const uint within = GROUP % chunks * chunk;
  const uint first = (GROUP / chunks * matrix_size) + within;
  float sum = 0;
  FOR_COLUMNS(i, min(chunk, matrix_size - within)) {
    const float gradient = scale * load_gradients(first + i);
    const float velocity = (momentum * load_exp_avg(first + i)) + gradient;
    const float direction = gradient + (momentum * velocity);
    store_exp_avg(first + i, velocity);
    store_gradients(first + i, direction);
    sum += direction * direction;
  }
  sum = group_sum(sum);
  if (THREAD == 0) store_squares(GROUP, sum);
}
