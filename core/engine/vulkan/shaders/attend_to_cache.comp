#version 460
// A workgroup computes one head of one token, which attends to two spans of the cache. It takes THREADS keys at a
// time, and keeps an online softmax.
#include "common.glsl"
#include "reductions.glsl"
CONSTANT(0, uint, WIDTH)
PARAMETERS(uint heads; uint key_heads; float scale;)
INPUT(0, queries)
INPUT(1, keys)
INPUT(2, values)
INDEX_INPUT(3, spans)
OUTPUT(4, attended)

shared float query[WIDTH];
shared float sums[WIDTH];
shared float weights[THREADS];
shared uint places[THREADS];

void main() {
  const uint span = 4 * (GROUP / heads);
  const uint shared_count = load_spans(span + 1);
  const uint count = shared_count + load_spans(span + 3);
  const uint key_head = (GROUP % heads) / (heads / key_heads);
  FOR_COLUMNS(i, WIDTH) {
    query[i] = scale * load_queries((GROUP * WIDTH) + i);
    sums[i] = 0;
  }
  float peak = LOWEST;
  float total = 0;
  for (uint start = 0; start < count; start += THREADS) {
    barrier();
    const uint j = min(start + THREAD, count - 1);
    const uint slot = j < shared_count ? load_spans(span) + j : load_spans(span + 2) + j - shared_count;
    const uint place = ((slot * key_heads) + key_head) * WIDTH;
    float score = 0;
    for (uint i = 0; i < WIDTH; ++i) score += query[i] * load_keys(place + i);
    const float new_peak = max(peak, group_max(score));
    const float weight = start + THREAD < count ? exp(score - new_peak) : 0;
    const float kept = start == 0 ? 0 : exp(peak - new_peak);
    weights[THREAD] = weight;
    places[THREAD] = place;
    total = (total * kept) + group_sum(weight);
    peak = new_peak;
    barrier();
    FOR_COLUMNS(i, WIDTH) {
      float sum = sums[i] * kept;
      for (uint k = 0; k < min(THREADS, count - start); ++k) sum += weights[k] * load_values(places[k] + i);
      sums[i] = sum;
    }
  }
  FOR_COLUMNS(i, WIDTH) store_attended((GROUP * WIDTH) + i, sums[i] / total);
}
