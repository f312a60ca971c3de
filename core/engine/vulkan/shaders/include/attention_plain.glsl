// These are the tile products of attention.comp in fp32 arithmetic. A thread holds one quad of the scores in each of a
// few rows.

const uint STRIPS = 4;
const uint STAGED_WIDTH = (OTHER_TOKENS + 3) / 4;
const uint ROW_THREADS = (THREADS + STAGED_WIDTH - 1) / STAGED_WIDTH;
const uint CELLS = (OWN_TOKENS + ROW_THREADS - 1) / ROW_THREADS;
// A thread holds the same rows of the sums as of the scores, and every STAGED_WIDTH-th quad of those rows.
const uint SUM_QUADS = (QUADS + STAGED_WIDTH - 1) / STAGED_WIDTH;
const uint FACTOR_STRIDE = STAGED_WIDTH + PADDING;
// CELLS is at most four.
#define Cells vec4

shared vec4 own_tiles[(MODE == FORWARD ? 1 : 2) * OWN_TOKENS * STRIDE];
shared vec4 factors[OWN_TOKENS * FACTOR_STRIDE];
shared float staged[MODE == FORWARD ? OWN_TOKENS * STAGED_WIDTH : 1];
vec4 first_sums[CELLS][SUM_QUADS];
vec4 second_sums[CELLS][SUM_QUADS];

uint cell_row(uint cell) { return (cell * ROW_THREADS) + (THREAD % ROW_THREADS); }
uint cell_column(uint cell, uint strip) { return (THREAD / ROW_THREADS * 4) + strip; }
uint sum_quad(uint i) { return (i * STAGED_WIDTH) + (THREAD / ROW_THREADS); }

Cells cells_of(float value) { return Cells(value); }

void stage_cells(Cells cells) {
  [[unroll]] for (uint cell = 0; cell < CELLS; ++cell)
    staged[(cell_row(cell) * STAGED_WIDTH) + (THREAD / ROW_THREADS)] = cells[cell];
}

void begin_tile() {
  FOR_COLUMNS(i, OWN_TOKENS * QUADS) {
    const uint place = (i / QUADS * STRIDE) + (i % QUADS);
    own_tiles[place] = own_quad(i / QUADS, i % QUADS, false);
    if (MODE != FORWARD) own_tiles[(OWN_TOKENS * STRIDE) + place] = own_quad(i / QUADS, i % QUADS, true);
  }
  [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) {
    [[unroll]] for (uint i = 0; i < SUM_QUADS; ++i) first_sums[cell][i] = second_sums[cell][i] = vec4(0);
  }
}

// Multiplies the own side's first or second tensor by the transpose of the other side's.
void multiply_sides(out Cells products[STRIPS], bool second) {
  [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip) products[strip] = cells_of(0);
  [[dont_unroll]] for (uint quad = 0; quad < QUADS; ++quad) {
    vec4 others[STRIPS];
    [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip)
      others[strip] = other_tiles[(((second ? OTHER_TOKENS : 0) + cell_column(0, strip)) * STRIDE) + quad];
    [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) {
      const vec4 own = own_tiles[(((second ? OWN_TOKENS : 0) + cell_row(cell)) * STRIDE) + quad];
      [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip)
        products[strip][cell] = add_dot(products[strip][cell], own, others[strip]);
    }
  }
}

// Adds the tile of cells, times the other side's first or second tensor, to the sums of that name.
void accumulate(Cells tile[STRIPS], bool second) {
  // Only the mode KEYS calls this twice in one visit.
  if (MODE == KEYS && second) barrier();
  [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) {
    factors[(cell_row(cell) * FACTOR_STRIDE) + (THREAD / ROW_THREADS)] =
        vec4(tile[0][cell], tile[1][cell], tile[2][cell], tile[3][cell]);
  }
  barrier();
  [[dont_unroll]] for (uint k = 0; k < STAGED_WIDTH; ++k) {
    vec4 own[CELLS];
    [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) own[cell] = factors[(cell_row(cell) * FACTOR_STRIDE) + k];
    [[unroll]] for (uint i = 0; i < SUM_QUADS; ++i) {
      [[unroll]] for (uint n = 0; n < 4; ++n) {
        const uint token = (second ? OTHER_TOKENS : 0) + (4 * k) + n;
        const vec4 other = other_tiles[(token * STRIDE) + min(sum_quad(i), QUADS - 1)];
        [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) {
          if (second) {
            second_sums[cell][i] += own[cell][n] * other;
          } else {
            first_sums[cell][i] += own[cell][n] * other;
          }
        }
      }
    }
  }
}

void write_sums(bool second) {
  [[unroll]] for (uint cell = 0; cell < CELLS; ++cell) {
    [[unroll]] for (uint i = 0; i < SUM_QUADS; ++i) {
      const vec4 sums = second ? second_sums[cell][i] : first_sums[cell][i];
      [[unroll]] for (uint n = 0; n < 4; ++n) write_result(cell_row(cell), (4 * sum_quad(i)) + n, sums[n], second);
    }
  }
}
