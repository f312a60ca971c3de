#version 460
// This shader copies `width` columns of each row. With ids, a target row comes from the source row that its id names.
#include "common.glsl"
PARAMETERS(uint count; uint width; uint source_width; uint source_first; uint target_width; uint target_first;)
INPUT(0, source)
INDEX_INPUT(1, ids)
OUTPUT(2, target)

void main() {
  FOR_ELEMENTS(i, count) {
    const uint row = i / width;
    const uint column = i % width;
    const uint source_row = has_ids ? load_ids(row) : row;
    store_target((row * target_width) + target_first + column,
                 load_source((source_row * source_width) + source_first + column));
  }
}
