#version 460
// This shader sorts the tokens' choices by expert with a counting sort. A workgroup places the choices of one expert,
// and each of its threads scans one stretch of all choices.
#include "common.glsl"
PARAMETERS(uint choices; uint each;)
INDEX_INPUT(0, chosen)
INDEX_OUTPUT(1, places)
INDEX_OUTPUT(2, sources)
INDEX_OUTPUT(3, bounds)
OUTPUT(4, counts)

// This counts, for each thread's stretch, the choices of earlier experts and those of this expert.
shared uvec2 found[THREADS];

void main() {
  const uint stretch = divided_up(choices, THREADS);
  const uint first = THREAD * stretch;
  const uint end = min(first + stretch, choices);
  uvec2 own = uvec2(0);
  for (uint i = first; i < end; ++i) own += uvec2(load_chosen(i) < GROUP, load_chosen(i) == GROUP);
  found[THREAD] = own;
  barrier();
  uvec2 total = uvec2(0);
  uint place = 0;
  for (uint thread = 0; thread < THREADS; ++thread) {
    total += found[thread];
    place += found[thread].x + (thread < THREAD ? found[thread].y : 0);
  }
  for (uint i = first; i < end; ++i) {
    if (load_chosen(i) != GROUP) continue;
    store_sources(place, i / each);
    store_places(i, place++);
  }
  if (THREAD != 0) return;
  if (GROUP == 0) store_bounds(0, 0);
  store_bounds(GROUP + 1, total.x + total.y);
  store_counts(GROUP, load_counts(GROUP) + float(total.y));
}
