#version 460
// A workgroup finds one row's largest logit, and the first column that holds it.
#include "common.glsl"
#include "reductions.glsl"
PARAMETERS(uint vocabulary;)
INPUT(0, logits)
OUTPUT(1, values)
INDEX_OUTPUT(2, columns)

void main() {
  float own_peak = LOWEST;
  uint own_column = 0;
  float nans = 0;
  FOR_COLUMNS(i, vocabulary) {
    const float logit = load_logits((GROUP * vocabulary) + i);
    if (is_nan(logit)) nans = 1;
    if (logit > own_peak) own_column = i;
    own_peak = max(own_peak, logit);
  }
  const float peak = group_max(own_peak);
  // A column's number is exact in fp32, and the largest of the negated ones is the first.
  const float column = -group_max(own_peak == peak ? -float(own_column) : LOWEST);
  nans = group_sum(nans);
  if (THREAD != 0) return;
  store_values(GROUP, nans > 0 ? uintBitsToFloat(0x7FC00000) : peak);
  store_columns(GROUP, uint(column));
}
