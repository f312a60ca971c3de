#version 460
// This shader computes table[ids[i]] += rows[i]. The first of each run of equal ids adds the whole run, so no two
// threads write to one place.
#include "common.glsl"
PARAMETERS(uint row_count; uint width;)
INPUT(0, rows)
INDEX_INPUT(1, ids)
INDEX_INPUT(2, order)
OUTPUT(3, table)

uint row_at(uint place) { return has_order ? load_order(place) : place; }

void main() {
  FOR_ELEMENTS(i, row_count * width) {
    const uint first = i / width;
    const uint column = i % width;
    const uint id = load_ids(row_at(first));
    if (first > 0 && load_ids(row_at(first - 1)) == id) continue;
    float sum = load_table((id * width) + column);
    for (uint place = first; place < row_count && load_ids(row_at(place)) == id; ++place)
      sum += load_rows((row_at(place) * width) + column);
    store_table((id * width) + column, sum);
  }
}
