#version 460
// This shader applies RoPE in place, with channel i of a head paired with channel i + pairs. An element is one such
// pair.
#include "common.glsl"
PARAMETERS(uint count; uint pairs; uint pairs_a_token; uint head_width; float direction;)
INPUT(0, cosines)
INPUT(1, sines)
INDEX_INPUT(2, positions)
OUTPUT(3, heads)

void main() {
  FOR_ELEMENTS(i, count) {
    const uint pair = i % pairs;
    const uint angle = (load_positions(i / pairs_a_token) * pairs) + pair;
    const float cosine = load_cosines(angle);
    const float sine = direction * load_sines(angle);
    const uint place = (i / pairs * head_width) + pair;
    const float low = load_heads(place);
    const float high = load_heads(place + pairs);
    store_heads(place, (low * cosine) - (high * sine));
    store_heads(place + pairs, (high * cosine) + (low * sine));
  }
}
