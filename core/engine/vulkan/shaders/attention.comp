#version 460
// This shader computes fused causal attention, forward and backward. As in FlashAttention, the scores never leave the
// workgroup. Queries are (N, H, D), keys and values are (N, key heads, D), and `log_sums` and `deltas` are (N, H).
//
// A workgroup owns a tile of tokens of one head, and visits the tiles of the other side that its documents reach.
//   FORWARD  owns queries. A first visit finds each one's log-sum-exp, and a second sums weights x values.
//   QUERIES  owns queries and their output gradients, and sums score gradients x keys.
//   KEYS     owns keys and values, and visits every query head of its group. It sums score gradients x queries for the
//            keys, and weights x output gradients for the values.
// Each side has a first tensor (queries or keys) and a second (output gradients or values). The product of the first
// two gives the scores, and that of the second two the gradients of the weights. No two workgroups write to one place.
#include "tiles.glsl"
const uint FORWARD = 0, QUERIES = 1, KEYS = 2;
CONSTANT(3, uint, MODE)
CONSTANT(4, uint, OWN_TOKENS)
CONSTANT(5, uint, OTHER_TOKENS)
CONSTANT(6, uint, WIDTH)
// This is the head's width, rounded up to whole quads or cooperative matrices.
CONSTANT(7, uint, PADDED_WIDTH)
CONSTANT(8, bool, ALIGNED)
// A query sees at most `window` keys. `scale` is 1 / sqrt(WIDTH).
PARAMETERS(uint token_count; uint query_heads; uint key_heads; uint window; float scale;)
TILED_INPUT(0, own_first, ALIGNED)
TILED_INPUT(1, own_second, ALIGNED)
TILED_INPUT(2, other_first, ALIGNED)
TILED_INPUT(3, other_second, ALIGNED)
INDEX_INPUT(4, positions)
INDEX_INPUT(5, ends)
INPUT(6, deltas)
// The log-sum-exps are in base 2. FORWARD writes them, and the other modes read them.
OUTPUT(7, log_sums)
// These are the weighted sums of the other side's first tensor, and of its second.
OUTPUT(8, first_result)
OUTPUT(9, second_result)

const float LOG2_E = 1.4426950409;
const uint QUADS = PADDED_WIDTH / 4;
const uint STRIDE = QUADS + PADDING;
const uint QUERY_TOKENS = MODE == KEYS ? OTHER_TOKENS : OWN_TOKENS;

// This holds a tile of the other side's first tensor, and then one of its second.
shared Quad other_tiles[2 * OTHER_TOKENS * STRIDE];
// These hold, for each query of the tile, the first key that it sees, its log-sum-exp, and its delta.
shared uint first_keys[QUERY_TOKENS];
shared float query_log_sums[QUERY_TOKENS];
shared float query_deltas[QUERY_TOKENS];

uint own_start, own_head, own_heads, own_count;

Quad own_quad(uint token, uint quad, bool second) {
  const uint place = ((((own_start + token) * own_heads) + own_head) * WIDTH) + (4 * quad);
  const uint valid = valid_from(own_start + token, 4 * quad, own_count, WIDTH);
  return second ? quad_own_second(place, valid) : quad_own_first(place, valid);
}

void write_result(uint token, uint channel, float value, bool second) {
  if (own_start + token >= own_count || channel >= WIDTH) return;
  const uint place = ((((own_start + token) * own_heads) + own_head) * WIDTH) + channel;
  if (second) {
    store_second_result(place, value);
  } else {
    store_first_result(place, value);
  }
}

// Each path gives every thread some cells of the tile of scores: STRIPS times Cells, with the same rows in each strip.
#ifdef COOPERATIVE
#include "attention_cooperative.glsl"
#else
#include "attention_plain.glsl"
#endif

uint first_key_of(uint query) { return query - min(uint(load_positions(query)), window - 1); }

void load_queries(uint start, uint head) {
  FOR_COLUMNS(i, QUERY_TOKENS) {
    const uint query = start + i;
    const bool exists = query < token_count;
    first_keys[i] = exists ? first_key_of(query) : token_count;
    if (MODE == FORWARD) continue;
    query_log_sums[i] = exists ? load_log_sums((query * query_heads) + head) : 0;
    query_deltas[i] = exists ? load_deltas((query * query_heads) + head) : 0;
  }
}

void load_other(uint start, uint head, bool with_second) {
  const uint count = token_count;
  const uint heads = MODE == KEYS ? query_heads : key_heads;
  barrier();
  FOR_COLUMNS(i, OTHER_TOKENS * QUADS) {
    const uint token = i / QUADS;
    const uint quad = i % QUADS;
    const uint place = ((((start + token) * heads) + head) * WIDTH) + (4 * quad);
    const uint valid = valid_from(start + token, 4 * quad, count, WIDTH);
    other_tiles[(token * STRIDE) + quad] = quad_other_first(place, valid);
    if (with_second) other_tiles[((OTHER_TOKENS + token) * STRIDE) + quad] = quad_other_second(place, valid);
  }
  if (MODE == KEYS) load_queries(start, head);
  barrier();
}

bool is_visible(uint row, uint column, uint other_start) {
  const uint query = MODE == KEYS ? other_start + column : own_start + row;
  const uint key = MODE == KEYS ? own_start + row : other_start + column;
  return key >= first_keys[MODE == KEYS ? column : row] && key <= query;
}

void find_log_sums(uint first_key, uint end_key, uint key_head) {
  // This is an online softmax. Each cell keeps a running maximum and a sum relative to that maximum, and a row's cells
  // are combined only at the end.
  Cells peaks = cells_of(LOWEST);
  Cells totals = cells_of(0);
  for (uint start = first_key; start < end_key; start += OTHER_TOKENS) {
    load_other(start, key_head, false);
    Cells scores[STRIPS];
    multiply_sides(scores, false);
    [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) {
      float own[STRIPS];
      float peak = peaks[cell];
      [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip) {
        const bool visible = is_visible(cell_row(cell), cell_column(cell, strip), start);
        own[strip] = visible ? scale * LOG2_E * scores[strip][cell] : LOWEST;
        peak = max(peak, own[strip]);
      }
      float total = totals[cell] * exp2(peaks[cell] - peak);
      [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip) total += own[strip] == LOWEST ? 0 : exp2(own[strip] - peak);
      peaks[cell] = peak;
      totals[cell] = total;
    }
  }
  [[unroll]] for (uint cell = 0; cell < CELLS; ++cell)
    peaks[cell] = totals[cell] == 0 ? LOWEST : peaks[cell] + log2(totals[cell]);
  stage_cells(peaks);
  barrier();
  FOR_COLUMNS(row, OWN_TOKENS) {
    float peak = LOWEST;
    for (uint i = 0; i < STAGED_WIDTH; ++i) peak = max(peak, staged[(row * STAGED_WIDTH) + i]);
    float total = 0;
    for (uint i = 0; i < STAGED_WIDTH; ++i) total += exp2(staged[(row * STAGED_WIDTH) + i] - peak);
    query_log_sums[row] = peak + log2(total);
    if (own_start + row < own_count) store_log_sums(((own_start + row) * own_heads) + own_head, query_log_sums[row]);
  }
}

void visit(uint start, uint head) {
  load_other(start, head, true);
  Cells weights[STRIPS];
  Cells gradients[STRIPS];
  multiply_sides(weights, false);
  if (MODE != FORWARD) multiply_sides(gradients, true);
  [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip) {
    [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) {
      const uint row = cell_row(cell);
      const uint column = cell_column(cell, strip);
      const uint query = MODE == KEYS ? column : row;
      const float exponent = (scale * LOG2_E * weights[strip][cell]) - query_log_sums[query];
      const float weight = is_visible(row, column, start) ? exp2(exponent) : 0;
      weights[strip][cell] = weight;
      if (MODE != FORWARD) gradients[strip][cell] = scale * weight * (gradients[strip][cell] - query_deltas[query]);
    }
  }
  if (MODE != FORWARD) accumulate(gradients, false);
  if (MODE != QUERIES) accumulate(weights, true);
}

void main() {
  own_heads = MODE == KEYS ? key_heads : query_heads;
  own_count = token_count;
  own_head = GROUP % own_heads;
  own_start = GROUP / own_heads * OWN_TOKENS;
  const uint own_last = min(own_start + OWN_TOKENS, own_count) - 1;
  const uint group_size = query_heads / key_heads;
  begin_tile();
  if (MODE == KEYS) {
    const uint end_query = min(uint(load_ends(own_last)), own_last + window);
    for (uint head = own_head * group_size; head < (own_head + 1) * group_size; ++head) {
      for (uint start = own_start; start < end_query; start += OTHER_TOKENS) visit(start, head);
    }
  } else {
    load_queries(own_start, own_head);
    const uint first_key = first_key_of(own_start);
    const uint end_key = own_last + 1;
    if (MODE == FORWARD) find_log_sums(first_key, end_key, own_head / group_size);
    for (uint start = first_key; start < end_key; start += OTHER_TOKENS) visit(start, own_head / group_size);
  }
  if (MODE != FORWARD) write_sums(false);
  if (MODE != QUERIES) write_sums(true);
}
