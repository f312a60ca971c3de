#version 460
// This shader copies each row to the row of the table that its id names.
#include "common.glsl"
PARAMETERS(uint count; uint width;)
INPUT(0, rows)
INDEX_INPUT(1, ids)
OUTPUT(2, table)

void main() {
  FOR_ELEMENTS(i, count) store_table((load_ids(i / width) * width) + (i % width), load_rows(i));
}
